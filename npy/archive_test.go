package npy_test

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/weftgpu/weft/internal/files/tensorio"
	"github.com/weftgpu/weft/internal/testing/filetest"
	"github.com/weftgpu/weft/internal/testing/testenv"
	"github.com/weftgpu/weft/npy"
	"github.com/weftgpu/weft/tensor"
)

func loadArchive(ctx context.Context, dev *tensor.Device, data []byte) (map[string]*tensor.Tensor, error) {
	return npy.LoadArchive(ctx, dev, bytes.NewReader(data), int64(len(data)))
}

// wantCubes checks each dtype in each byte order and memory order.
func wantCubes(t *testing.T, dev *tensor.Device, data []byte) map[string]*tensor.Tensor {
	t.Helper()
	dtypes := map[string]string{
		"f2": "f16", "f4": "f32", "f8": "f64", "i1": "i8", "i2": "i32", "i4": "i32", "i8": "i64",
		"u1": "u8", "u2": "u32", "u4": "u32", "u8": "i64",
	}
	arrays, err := loadArchive(t.Context(), dev, data)
	if err != nil || len(arrays) != 3*len(dtypes) {
		t.Fatalf("got %d arrays, %v", len(arrays), err)
	}
	t.Cleanup(func() { tensorio.Release(arrays) })
	for name, x := range arrays {
		filetest.WantCount(t, name, x, dtypes[name[:2]], 2, 3, 4)
	}
	return arrays
}

func TestArchivesOfEveryDType(t *testing.T) {
	testenv.EachDevice(t, func(t *testing.T, dev *tensor.Device) {
		arrays := wantCubes(t, dev, filetest.Read(t, files, "compressed.npz"))
		var plain, compressed bytes.Buffer
		err := errors.Join(
			npy.SaveArchive(t.Context(), &plain, arrays, npy.ArchiveOptions{}),
			npy.SaveArchive(t.Context(), &compressed, arrays, npy.ArchiveOptions{Compress: true}))
		if err != nil || compressed.Len() >= plain.Len() {
			t.Fatalf("got %d bytes plain and %d compressed, %v", plain.Len(), compressed.Len(), err)
		}
		wantCubes(t, dev, plain.Bytes())
		wantCubes(t, dev, compressed.Bytes())
	})
}

func TestPlainArchive(t *testing.T) {
	data := filetest.Read(t, files, "plain.npz")
	arrays, err := loadArchive(t.Context(), testenv.CPU(t), data)
	if err != nil {
		t.Fatal(err)
	}
	defer tensorio.Release(arrays)
	filetest.WantCount(t, "arr_0", arrays["arr_0"], "f32", 2, 3, 4)
	filetest.WantCount(t, "größe", arrays["größe"], "bool", 2)
	infos, err := npy.StatArchive(t.Context(), bytes.NewReader(data), int64(len(data)))
	if err != nil || len(infos) != 2 || infos[0].Name != "größe" || infos[1].Bytes != 96 {
		t.Errorf("got %+v, %v", infos, err)
	}
}

// archiveOf puts a sound array first, which a failure must not leak, and then a
// member whose header is taken at its word.
func archiveOf(t testing.TB, header zip.FileHeader, raw []byte) []byte {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	w, err := archive.Create("first.npy")
	if err == nil {
		_, err = w.Write(filetest.Read(t, files, "vector.npy"))
	}
	header.CompressedSize64 = max(header.CompressedSize64, uint64(len(raw)))
	header.UncompressedSize64 = max(header.UncompressedSize64, header.CompressedSize64)
	if err == nil {
		w, err = archive.CreateRaw(&header)
	}
	if err == nil {
		_, err = w.Write(raw)
	}
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func badArchives(t testing.TB) map[string][]byte {
	vector, boast := filetest.Read(t, files, "vector.npy"), withShape("<f4", "(100000000,)", 0)
	var deflated bytes.Buffer
	w, _ := flate.NewWriter(&deflated, flate.BestSpeed)
	_, err := w.Write(boast)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	bad := map[string][]byte{
		"this is a .npy file":    vector,
		"a PyTorch checkpoint":   filetest.Read(t, files, "bad_torch.pt"),
		"truncated or corrupt":   filetest.Read(t, files, "plain.npz")[:300],
		"checksum":               archiveOf(t, zip.FileHeader{Name: "a.npy", CRC32: 1}, vector),
		"appears twice":          archiveOf(t, zip.FileHeader{Name: "first.npy"}, vector),
		"more data than":         archiveOf(t, zip.FileHeader{Name: "a.npy"}, append(vector, 0)),
		`"a": dtype object`:      archiveOf(t, zip.FileHeader{Name: "a.npy"}, filetest.Read(t, files, "bad_object.npy")),
		"more bytes than it has": archiveOf(t, zip.FileHeader{Name: "a.npy", CompressedSize64: 1 << 30}, boast),
		"1 of the 400000000":     archiveOf(t, zip.FileHeader{Name: "a.npy", UncompressedSize64: 1 << 30}, boast),
		"file is truncated":      archiveOf(t, zip.FileHeader{Name: "a.npy", UncompressedSize64: 1 << 30, Method: zip.Deflate}, deflated.Bytes()),
	}
	for cause, data := range filetest.Impostors {
		bad[cause] = []byte(data)
	}
	return bad
}

func TestBadArchivesNameTheCause(t *testing.T) {
	dev := testenv.CPU(t)
	for cause, data := range badArchives(t) {
		filetest.WantRefusal(t, dev, cause, func() error {
			_, err := loadArchive(t.Context(), dev, data)
			return err
		})
	}
}

func TestEveryCutOfAnArchiveIsUnexpectedEOF(t *testing.T) {
	dev := testenv.CPU(t)
	for _, name := range []string{"plain.npz", "compressed.npz"} {
		whole := filetest.Read(t, files, name)
		for n := range len(whole) {
			_, loadErr := loadArchive(t.Context(), dev, whole[:n])
			_, statErr := npy.StatArchive(t.Context(), bytes.NewReader(whole[:n]), int64(n))
			if !errors.Is(loadErr, io.ErrUnexpectedEOF) || !errors.Is(statErr, io.ErrUnexpectedEOF) {
				t.Fatalf("%s cut to %d bytes: got %v and %v", name, n, loadErr, statErr)
			}
		}
	}
}

func TestSelectPassesOverWhatCannotLoad(t *testing.T) {
	dev := testenv.CPU(t)
	for _, c := range []struct {
		member []byte
		cause  error
	}{
		{filetest.Read(t, files, "bad_text.npy"), tensor.ErrDType},
		{filetest.Read(t, files, "bad_object.npy"), tensor.ErrDType},
		{filetest.Read(t, files, "bad_uint64.npy"), tensor.ErrDType},
		{withShape("|S3", "()", 0), tensor.ErrDType}, // the format of a SciPy sparse matrix
		{withShape("|u1", "(1, 1, 1, 1, 1, 1, 1, 1, 1)", 0), tensor.ErrShape},
	} {
		data := archiveOf(t, zip.FileHeader{Name: "odd.npy"}, c.member)
		if _, err := loadArchive(t.Context(), dev, data); !errors.Is(err, c.cause) || !strings.Contains(err.Error(), "LoadArchiveWith") {
			t.Errorf("got the error %v, want %v and a way around it", err, c.cause)
		}
		r, opts := bytes.NewReader(data), npy.LoadOptions{Select: func(name string) bool { return name != "odd" }}
		arrays, err := npy.LoadArchiveWith(t.Context(), dev, r, r.Size(), opts)
		if err != nil || len(arrays) != 1 {
			t.Fatalf("got %v, %v", arrays, err)
		}
		filetest.WantCount(t, "first", arrays["first"], "i8", 5)
		tensorio.Release(arrays)
	}
}

func TestStatArchiveListsTooManyAxes(t *testing.T) {
	r := bytes.NewReader(archiveOf(t, zip.FileHeader{Name: "deep.npy"}, withShape("|u1", "(1, 1, 1, 1, 1, 1, 1, 1, 1)", 0)))
	infos, err := npy.StatArchive(t.Context(), r, r.Size())
	if err != nil || len(infos) != 2 || len(infos[1].Shape) != 9 || infos[1].DType != 0 || infos[1].Bytes != 1 {
		t.Errorf("got %+v, %v", infos, err)
	}
}

func FuzzLoadArchive(f *testing.F) {
	filetest.NeedFileSystem(f)
	for _, data := range badArchives(f) {
		f.Add(data)
	}
	f.Add(filetest.Read(f, files, "plain.npz"))
	dev := testenv.CPU(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		arrays, err := loadArchive(t.Context(), dev, data)
		infos, statErr := npy.StatArchive(t.Context(), bytes.NewReader(data), int64(len(data)))
		if err == nil && (statErr != nil || len(infos) != len(arrays)) {
			t.Errorf("loaded %d arrays, but StatArchive gives %d, %v", len(arrays), len(infos), statErr)
		}
		tensorio.Release(arrays)
		if live := dev.Memory().Live; live > 0 {
			t.Errorf("%d bytes leaked", live)
		}
	})
}
