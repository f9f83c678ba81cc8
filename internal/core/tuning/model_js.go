package tuning

// modelName returns name, since a browser never lists identical adapters.
func modelName(name string) string { return name }
