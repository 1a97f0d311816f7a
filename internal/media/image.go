// Package media turns images and PDF files into what a model can take.
//
// Its input is untrusted: a damaged or hostile file gives an error, in bounded time and memory.
package media

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"
	"net/http"

	"github.com/disintegration/imaging"
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // registers the format
)

const (
	// LongSide is the most pixels that an image has along either side. Models scale larger ones down themselves.
	LongSide = 1568

	maxPixels = 120_000_000
	// In base64 this is 5 MB, the lowest limit among the model APIs.
	maxImageBytes = 3_750_000
	jpegQuality   = 85
)

// IsImage reports whether data starts as a PNG, JPEG, GIF or WebP file does.
func IsImage(data []byte) bool {
	switch http.DetectContentType(data) {
	case "image/png", "image/jpeg", "image/webp":
		return true
	case "image/gif": // its mark is a word, with which a text may start too
		return bytes.IndexByte(data, 0) >= 0
	}
	return false
}

// Image returns an image that every model API accepts. One that already fits comes back unchanged;
// a GIF becomes a PNG of its first frame.
func Image(data []byte) (mime string, out []byte, err error) {
	data = withoutDamagedExtras(data)
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case !IsImage(data), errors.Is(err, image.ErrFormat):
		return "", nil, errors.New("not a PNG, JPEG, GIF or WebP image")
	case err != nil:
		return "", nil, fmt.Errorf("the image is damaged: %w", err)
	case size.Width < 1 || size.Height < 1:
		return "", nil, errors.New("the image is empty")
	case size.Width > maxPixels/size.Height:
		return "", nil, fmt.Errorf("the image is %d by %d pixels; the limit is %d megapixels", size.Width, size.Height, maxPixels/1_000_000)
	}
	// Even an image that fits is decoded: a damaged one would fail every later request of its chat.
	// A phone's photo is stored on its side with a note to turn it, which encoding it again would lose.
	picture, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return "", nil, fmt.Errorf("the image is damaged: %w", err)
	}
	if max(size.Width, size.Height) <= LongSide && len(data) <= maxImageBytes && format != "gif" {
		return "image/" + format, data, nil
	}
	return encode(shrink(picture), format == "jpeg")
}

// withoutDamagedExtras drops a PNG's optional chunks whose checksum is wrong, such as a bad colour profile.
// Viewers pass over those, but Go's decoder refuses the whole image.
func withoutDamagedExtras(data []byte) []byte {
	const signature, framing, optional = "\x89PNG\r\n\x1a\n", 12, 0x20
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	kept := append(make([]byte, 0, len(data)), signature...)
	for len(rest) >= framing && int64(binary.BigEndian.Uint32(rest)) <= int64(len(rest)-framing) {
		end := int(binary.BigEndian.Uint32(rest)) + framing
		if rest[4]&optional == 0 || crc32.ChecksumIEEE(rest[4:end-4]) == binary.BigEndian.Uint32(rest[end-4:]) {
			kept = append(kept, rest[:end]...)
		}
		rest = rest[end:]
	}
	return append(kept, rest...)
}

func shrink(picture image.Image) image.Image {
	size := picture.Bounds().Size()
	long := max(size.X, size.Y)
	if long <= LongSide {
		return picture
	}
	small := image.NewRGBA(image.Rect(0, 0, max(1, size.X*LongSide/long), max(1, size.Y*LongSide/long)))
	draw.BiLinear.Scale(small, small.Bounds(), picture, picture.Bounds(), draw.Src, nil)
	return small
}

// encode prefers PNG, which keeps the text of a screenshot sharp.
func encode(picture image.Image, photo bool) (string, []byte, error) {
	var out bytes.Buffer
	if !photo {
		if err := png.Encode(&out, picture); err != nil || out.Len() <= maxImageBytes {
			return "image/png", out.Bytes(), err
		}
		out.Reset()
	}
	// JPEG has no transparency, and would show it as black.
	onWhite := image.NewRGBA(picture.Bounds())
	draw.Draw(onWhite, onWhite.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(onWhite, onWhite.Bounds(), picture, picture.Bounds().Min, draw.Over)
	err := jpeg.Encode(&out, onWhite, &jpeg.Options{Quality: jpegQuality})
	return "image/jpeg", out.Bytes(), err
}
