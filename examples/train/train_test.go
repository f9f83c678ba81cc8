package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const rhyme = "the cat sat on the mat, and the café was shut.\n"

var tiny = strings.Fields("--layers 1 --heads 2 --width 32 --context 24 --batch 8 --dropout 0.05 --rate 0.01 --steps 200 --every 100")

// inFolder moves the test to a folder that holds rhyme.txt.
func inFolder(t *testing.T) {
	t.Setenv("WEFT_DEVICE", "cpu")
	t.Chdir(t.TempDir())
	write(t, "rhyme.txt", strings.Repeat(rhyme, 40))
}

func write(t *testing.T, name, contents string) {
	if err := os.WriteFile(name, []byte(contents), 0o600); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) []byte {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func train(t *testing.T, args ...string) string {
	t.Helper()
	var out bytes.Buffer
	if err := run(t.Context(), slices.Concat(tiny, args), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestLearnsToWrite(t *testing.T) {
	inFolder(t)
	out := train(t, "rhyme.txt")
	losses := regexp.MustCompile(`Step 200: the loss is [\d.]+, and ([\d.]+) on unseen`).FindStringSubmatch(out)
	if losses == nil || !strings.Contains(out, "| "+rhyme) || !strings.Contains(out, "┤") {
		t.Fatalf("the output lacks the last loss, a faithful sample or the plot:\n%s", out)
	}
	if loss, _ := strconv.ParseFloat(losses[1], 64); loss > 0.2 {
		t.Errorf("the loss on unseen text is %v", loss)
	}
}

// An interruptingContext ends after it has been asked so many times.
type interruptingContext struct {
	context.Context
	left *int
}

func (c interruptingContext) Err() error {
	if *c.left--; *c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestResumedRunEqualsUnbrokenOne(t *testing.T) {
	inFolder(t)
	train(t, "rhyme.txt", "--checkpoint", "unbroken")
	var out bytes.Buffer
	if err := run(interruptingContext{t.Context(), new(40)}, append(slices.Clone(tiny), "rhyme.txt"), &out); !errors.Is(err, context.Canceled) {
		t.Fatalf("an interrupted run gave %v", err)
	}
	saved := regexp.MustCompile(`Saved step ([1-9]\d) to rhyme.safetensors`).FindStringSubmatch(out.String())
	if saved == nil {
		t.Fatalf("the run did not save part of the way:\n%s", &out)
	}
	if resumed := train(t, "rhyme.txt"); !strings.Contains(resumed, "Going on from step "+saved[1]) {
		t.Errorf("the run did not resume:\n%s", resumed)
	}
	if !bytes.Equal(read(t, "rhyme.safetensors"), read(t, "unbroken")) {
		t.Error("the checkpoints differ")
	}
	if again := train(t, "rhyme.txt"); !strings.Contains(again, "Step 200") || !bytes.Equal(read(t, "rhyme.safetensors"), read(t, "unbroken")) {
		t.Errorf("a finished run should only show a sample:\n%s", again)
	}
}

func TestReadsTextAsWindowsSavesIt(t *testing.T) {
	inFolder(t)
	want, _ := readText("rhyme.txt", 24)
	for _, encoder := range []encoding.Encoding{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF8BOM} {
		encoded, _ := encoder.NewEncoder().String(strings.Repeat(strings.Replace(rhyme, "\n", "\r\n", 1), 40))
		write(t, "windows.txt", encoded)
		if got, err := readText("windows.txt", 24); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%v with CRLF reads differently: %v", encoder, err)
		}
	}
}

func TestRefusalsLoseNothing(t *testing.T) {
	inFolder(t)
	train(t, "rhyme.txt", "--steps", "3")
	before := read(t, "rhyme.safetensors")
	write(t, "short.txt", rhyme)
	write(t, "other.txt", strings.Repeat(rhyme, 41))
	write(t, "latin.txt", rhyme+"caf\xe9\n"+strings.Repeat(rhyme, 40))
	write(t, "foreign", strings.Replace(string(before), "note.settings", "note.sessions", 1))
	for want, args := range map[string]string{
		"not UTF-8 in line 2":               "latin.txt",
		"--rate finite":                     "rhyme.txt --rate inf",
		"not from this program":             "rhyme.txt --checkpoint foreign",
		"needs at least 250":                "short.txt",
		"is not plain text":                 "rhyme.safetensors",
		"none.txt":                          "none.txt",
		"one text file is needed":           "",
		"multiple of --heads":               "rhyme.txt --heads 5",
		"with --batch 8 --width 32":         "rhyme.txt --width 16 --batch 2",
		"from another text":                 "other.txt --checkpoint rhyme.safetensors",
		"; name another with --checkpoint":  "rhyme.txt --checkpoint other.txt",
		"saving " + filepath.Join("a", "b"): "rhyme.txt --checkpoint " + filepath.Join("a", "b"),
		"NaN at step 1":                     "rhyme.txt --rate 1e30 --checkpoint diverged --steps 1",
		"lower --rate":                      "rhyme.txt --rate 1e30 --checkpoint diverged",
	} {
		if err := run(t.Context(), slices.Concat(tiny, strings.Fields(args)), new(bytes.Buffer)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
	if !bytes.Equal(read(t, "rhyme.safetensors"), before) || string(read(t, "other.txt")) != strings.Repeat(rhyme, 41) {
		t.Error("a refused run changed a file")
	}
	train(t, "rhyme.txt", "--steps", "1", "--checkpoint", "diverged") // with a lower rate, as advised
}
