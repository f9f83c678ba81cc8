// Package hub downloads the files of models from the Hugging Face Hub.
//
// [FS] gives a model as a file system, and [Download] gives the path of one
// file. Files are kept in the cache of Python's huggingface_hub, so that neither
// language downloads what the other has. Each is checked against the hub's hash,
// and a cached file that fails the check is downloaded anew. A download outlasts
// a busy server and broken connections, and any number of goroutines and
// processes may ask for one file at once.
//
// A branch or tag costs one request, to see whether it has moved. If the hub does
// not answer, the cache does. A cached file of a full commit hash costs none.
//
// A browser has no file system, so there [FS] downloads into memory, and leaves
// caching to the browser.
package hub
