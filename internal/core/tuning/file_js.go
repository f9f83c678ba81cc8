package tuning

import "errors"

// userFile keeps nothing: a page has no cache folder.
type userFile struct{}

func (userFile) Load() ([]byte, error) { return nil, nil }
func (userFile) Save([]byte) error     { return errors.New("no TuningCache was given") }

func lockOutOthers(Store) (unlock func()) { return func() {} }
