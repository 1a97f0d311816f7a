package media

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"
)

func picture(t testing.TB, format string, width, height int) []byte {
	var out bytes.Buffer
	var err error
	switch canvas := image.NewGray(image.Rect(0, 0, width, height)); format {
	case "png":
		err = png.Encode(&out, canvas)
	case "jpeg":
		err = jpeg.Encode(&out, canvas, nil)
	default:
		err = gif.Encode(&out, canvas, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestImageFitsAModel(t *testing.T) {
	for _, c := range []struct {
		format, mime string
		in, want     image.Point
	}{
		{"png", "image/png", image.Pt(40, 30), image.Pt(40, 30)},
		{"png", "image/png", image.Pt(3136, 200), image.Pt(1568, 100)},
		{"png", "image/png", image.Pt(1, 5000), image.Pt(1, 1568)},
		{"jpeg", "image/jpeg", image.Pt(100, 3136), image.Pt(50, 1568)},
		{"gif", "image/png", image.Pt(8, 8), image.Pt(8, 8)},
	} {
		mime, out, err := Image(picture(t, c.format, c.in.X, c.in.Y))
		size, format, _ := image.DecodeConfig(bytes.NewReader(out))
		if err != nil || mime != c.mime || "image/"+format != mime || image.Pt(size.Width, size.Height) != c.want {
			t.Errorf("%v: got %s, %dx%d, %v", c, mime, size.Width, size.Height, err)
		}
	}
}

func TestBadImages(t *testing.T) {
	good := picture(t, "png", 50, 50)
	bomb := bytes.Clone(good)
	binary.BigEndian.PutUint32(bomb[16:], 100_000)
	binary.BigEndian.PutUint32(bomb[20:], 100_000)
	binary.BigEndian.PutUint32(bomb[29:], crc32.ChecksumIEEE(bomb[12:29]))
	for want, data := range map[string][]byte{"megapixels": bomb, "damaged": good[:len(good)-20], "not a PNG": []byte("hello")} {
		if _, _, err := Image(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func pdfOf(objects ...string) []byte {
	file, table := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(nil, "%s%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", file, table, len(objects)+1, len(file))
}

func stream(entries, content string) string {
	return fmt.Sprintf("<</Length %d%s>>\nstream\n%s\nendstream", len(content), entries, content)
}

func pages(contents ...string) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", ""}
	kids := ""
	for _, content := range contents {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects, fmt.Sprintf("<</Type/Page/Contents %d 0 R>>", len(objects)+2), content)
	}
	objects[1] = "<</Type/Pages/Kids[" + kids + "]/Resources<</Font<</F<</Subtype/Type1/Encoding/WinAnsiEncoding>>>>>>>>"
	return pdfOf(objects...)
}

func twoPages() []byte {
	return pages(stream("", `BT /F 10 Tf 50 700 Td [(Hel)20(lo)-300(caf\351)] TJ 0 -12 Td (next) Tj 60 0 Td (line) Tj ET`),
		stream("", "BT /F 10 Tf (two) Tj ET"))
}

func TestPDFTextHasSpacesAndLines(t *testing.T) {
	clean := twoPages()
	for name, data := range map[string][]byte{
		"clean":       clean,
		"version 2":   bytes.Replace(clean, []byte("1.4"), []byte("2.0"), 1),
		"with extras": append(append([]byte("\r\n"), clean...), make([]byte, 500)...),
	} {
		if text, err := PDFText(t.Context(), data); text != "Hello café\nnext line\n\ntwo" || !IsPDF(data) {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
}

func TestOneBadPageIsNoted(t *testing.T) {
	text, err := PDFText(t.Context(), pages(stream("/Filter/FlateDecode", "junk"), stream("", "BT /F 9 Tf (kept) Tj ET")))
	if err != nil || !strings.Contains(text, "Page 1 could not be read") || !strings.Contains(text, "kept") {
		t.Fatalf("got %q, %v", text, err)
	}
}

func TestBadPDFs(t *testing.T) {
	var bomb bytes.Buffer
	packer, _ := zlib.NewWriterLevel(&bomb, zlib.BestSpeed)
	_, _ = packer.Write(append([]byte("("), make([]byte, maxStreamBytes)...))
	packer.Close()
	const catalog, padding = "<</Type/Catalog/Pages 2 0 R>>", "%% a comment, since the library reads the last hundred bytes\n"
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"cut off":         {twoPages()[:300], "damaged"},
		"no text":         {pages(stream("", "0 0 m")), "scan"},
		"bomb":            {pages(stream("/Filter/FlateDecode", bomb.String())), "inflates"},
		"circle of pages": {pdfOf(catalog, "<</Type/Pages/Kids[2 0 R 2 0 R]>>"), "circle"},
		"huge size":       {bytes.Replace(twoPages(), []byte("/Size 7"), []byte("/Size 99999999999"), 1), "impossible"},
		"huge number":     {bytes.Replace(twoPages(), []byte("xref\n0 7"), []byte("xref\n99999999999 7"), 1), "impossible"},
		"stream inside itself": {[]byte("%PDF-1.5\n2 0 obj\n" + stream("/Type/XRef/Size 2/W[1 1 1]/Root 1 0 R", "\x00\x00\x00\x02\x01\x00") +
			"\nendobj\n" + padding + "startxref\n9\n%%EOF"), "inside another"},
	} {
		if text, err := PDFText(t.Context(), c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := PDFText(stopped, twoPages()); err == nil {
		t.Error("a stopped call went on")
	}
}

func FuzzPDFText(f *testing.F) {
	f.Add(twoPages())
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := PDFText(t.Context(), data); (err == nil) == (text == "") {
			t.Fatalf("got %q and %v", text, err)
		}
	})
}

func TestATextAboutGIFsIsNoImage(t *testing.T) {
	if IsImage([]byte("GIF89a is a format")) || !IsImage([]byte("GIF89a\x01\x00\x01\x00")) {
		t.Error("only the real header is an image's")
	}
}
