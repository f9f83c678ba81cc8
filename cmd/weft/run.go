package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/weftgpu/weft/cpu"
	"github.com/weftgpu/weft/examples/cli"
	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/onnx"
	"github.com/weftgpu/weft/ops"
	"github.com/weftgpu/weft/tensor"
)

const runHelp = `
Usage: weft run MODEL.onnx [INPUTS.npz] [-o OUTPUTS.npz] [--device name] [--profile]

Runs an ONNX model on the arrays of an archive, which are named as its inputs are:
"weft inspect MODEL.onnx" lists them. The outputs go to an archive under their own
names, or with no -o are printed. With no --device, a model that the default device
cannot run or hold, such as one in float64, runs on the CPU. "-" is standard input
or output. A failure leaves an existing OUTPUTS.npz as it was.
`

// An inference is one run of a model, as a command line describes it.
type inference struct {
	modelPath, inputsPath string // the second may be empty
	profile               bool
	host                  *tensor.Device // which gets the outputs

	// These are the results.
	device  *tensor.Device // that computed them
	names   []string       // of the outputs, in the model's order
	outputs map[string]*tensor.Tensor
	times   []onnx.NodeTime
}

func runModel(ctx context.Context, args []string, stdout io.Writer) error {
	var job inference
	flags := cli.NewFlags("weft run", runHelp)
	output := outputFlag(flags, "write the outputs to this .npz `file`")
	flags.BoolVar(&job.profile, "profile", false, "run it again, and print the time of each operator and node")
	device := deviceFlag(flags)
	paths, err := flags.Parse(args, stdout)
	switch {
	case err != nil:
		return err
	case len(paths) < 1 || len(paths) > 2:
		return flags.Misuse("run needs a model and an archive of its inputs, and got %s", plural(int64(len(paths)), "file"))
	case job.profile && *output != "" && isStandardOutput(*output):
		return flags.Misuse("the profile and the archive cannot both go to standard output")
	case len(paths) == 2 && paths[0] == standardStream && paths[1] == standardStream:
		return flags.Misuse("the model and its inputs cannot both come from standard input")
	case len(paths) == 2:
		job.inputsPath = paths[1]
	}
	job.modelPath = paths[0]
	if *output != "" {
		if err := checkOutput(*output); err != nil {
			return err
		}
	}

	// Closing a device frees its tensors, so none is released here.
	if job.host, err = cpu.Open(ctx, cpu.Options{}); err != nil {
		return err
	}
	defer job.host.Close()
	dev, err := openDevice(ctx, *device)
	if err != nil {
		return err
	}
	defer dev.Close()
	err = job.runOn(ctx, dev)
	canReadAgain := isRegularFile(job.modelPath) && (job.inputsPath == "" || isRegularFile(job.inputsPath))
	if *device == "" && canReadAgain && needsCPU(dev, err) {
		err = job.runOn(ctx, job.host)
	}
	if err != nil {
		return forUsers(err)
	}
	return job.report(ctx, *output, stdout)
}

// runOn fills in the results.
func (job *inference) runOn(ctx context.Context, dev *tensor.Device) error {
	inputs, err := loadInputs(ctx, dev, job.inputsPath)
	if err != nil {
		return err
	}
	model, err := loadModel(ctx, dev, job.modelPath)
	if err != nil {
		return err
	}
	defer model.Close()
	s := ops.NewScope(ctx, dev)
	defer s.Close()
	if job.outputs, err = model.Run(s, inputs); err != nil {
		return err
	}
	job.device, job.names = dev, nil
	for _, value := range model.Info().Outputs {
		if job.outputs[value.Name] == nil || slices.Contains(job.names, value.Name) {
			continue // it is optional and missing, or the model lists it twice
		}
		// The copy waits for the device, and so meets any late error, such as a bad index.
		if job.outputs[value.Name], err = tensor.To(ctx, job.outputs[value.Name], job.host); err != nil {
			return fmt.Errorf("output %q: %w", value.Name, err)
		}
		job.names = append(job.names, value.Name)
	}
	if job.profile {
		job.times, err = model.Profile(s, inputs)
	}
	return err
}

func loadModel(ctx context.Context, dev *tensor.Device, path string) (*onnx.Model, error) {
	f, err := openInput(path)
	if err != nil {
		return nil, err
	}
	defer closeInput(f)
	if !isRegularFile(path) {
		return onnx.Load(ctx, dev, f, onnx.Options{ExternalData: noFolder{}})
	}
	return onnx.LoadPath(ctx, dev, path, onnx.Options{}) // which also finds external data
}

// noFolder stands for the folder of a model that comes from a pipe.
type noFolder struct{}

func (noFolder) Open(string) (fs.File, error) {
	return nil, errors.New("a model from a pipe has no folder for it: give the model's path")
}

func loadInputs(ctx context.Context, dev *tensor.Device, path string) (map[string]*tensor.Tensor, error) {
	if path == "" {
		return nil, nil
	}
	f, err := openInput(path)
	if err != nil {
		return nil, err
	}
	defer closeInput(f)
	archive, err := randomAccess(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	inputs, err := npy.LoadArchive(ctx, dev, archive, archive.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return inputs, nil
}

// report writes the outputs to an archive, or prints them if there is no path for one.
func (job *inference) report(ctx context.Context, path string, stdout io.Writer) error {
	if path != "" {
		err := writeOutput(path, stdout, func(w io.Writer) error { return npy.SaveArchive(ctx, w, job.outputs, npy.ArchiveOptions{}) })
		if err != nil || isStandardOutput(path) {
			return err
		}
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s, computed on %v\n", job.modelPath, plural(int64(len(job.names)), "output"), job.device)
	for _, name := range job.names {
		t := job.outputs[name]
		fmt.Fprintf(&b, "%s: %v %v\n", cli.Printable(name), t.DType(), t.Shape())
		if path == "" && !job.profile {
			fmt.Fprintln(&b, t)
		}
	}
	if job.profile {
		b.WriteString(describeProfile(job.times))
	}
	_, err := io.WriteString(stdout, b.String())
	return err
}

var functionName = regexp.MustCompile(`^onnx\.\w+: `)

// forUsers keeps all that an error says, but for the functions and lines that it names for programmers.
// An op that is a node of the model has the node's name in quotes, and stays.
func forUsers(err error) error {
	text := functionName.ReplaceAllString(err.Error(), "")
	if failure, ok := errors.AsType[*tensor.OpError](err); ok {
		cause := failure.Err.Error()
		if strings.Contains(failure.Op, `"`) {
			cause = failure.Op + ": " + cause
		}
		text = strings.Replace(text, failure.Error(), cause, 1)
	}
	return errors.New(text)
}
