package media

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"slices"
	"testing"
)

func TestBadColourProfileDoesNotCostTheImage(t *testing.T) {
	var clean bytes.Buffer
	_ = png.Encode(&clean, image.NewGray(image.Rect(0, 0, 4, 4)))
	const afterHeader = 33
	damaged := slices.Concat(clean.Bytes()[:afterHeader], []byte("\x00\x00\x00\x02iCCPxx\x00\x00\x00\x00"), clean.Bytes()[afterHeader:])
	if mime, out, err := Image(damaged); mime != "image/png" || !bytes.Equal(out, clean.Bytes()) {
		t.Fatalf("got %s, %v", mime, err)
	}
}

func TestPhotoStaysUprightWhenScaledDown(t *testing.T) {
	var sideways bytes.Buffer
	_ = jpeg.Encode(&sideways, image.NewGray(image.Rect(0, 0, 2*LongSide, 200)), nil)
	const turnRight = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	_, out, err := Image(slices.Concat(sideways.Bytes()[:2], []byte(turnRight), sideways.Bytes()[2:]))
	if size, _ := jpeg.DecodeConfig(bytes.NewReader(out)); size.Width != 100 || size.Height != LongSide {
		t.Fatalf("got %d by %d, %v", size.Width, size.Height, err)
	}
}
