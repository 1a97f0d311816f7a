package media

import (
	"math"
	"strings"

	"github.com/ledongthuc/pdf"
)

// Gaps between two runs of text, as parts of the font's size.
const (
	wordGap      = 0.15
	lineGap      = 0.6
	paragraphGap = 1.7

	maxFormNesting = 4
	glyphUnits     = 1000
	usualWidth     = 500
	maxGlyphCode   = 0xffff
)

// pen follows the text operators of a page. A PDF places glyphs and often has no spaces or line ends,
// so those are worked out from the gaps. The library's plain text runs the words together.
type pen struct {
	document  *pdfDocument
	resources pdf.Value
	nesting   int
	fonts     map[string]*pdfFont

	font                      *pdfFont
	size, leading, spacing    float64
	scaleX, scaleY            float64
	lineX, x, y, lastX, lastY float64
	started                   bool
}

func newPen(document *pdfDocument, resources pdf.Value, nesting int) *pen {
	return &pen{document: document, resources: resources, nesting: nesting, fonts: map[string]*pdfFont{}, scaleX: 1, scaleY: 1}
}

func (p *pen) draw(contents pdf.Value) {
	if contents.IsNull() {
		return
	}
	checkSize(contents)
	pdf.Interpret(contents, func(stack *pdf.Stack, operator string) {
		if p.document.stopped() {
			panic("the limit of time or size was reached")
		}
		var operands [6]pdf.Value // the last one first
		for i := 0; stack.Len() > 0; i++ {
			if value := stack.Pop(); i < len(operands) {
				operands[i] = value
			}
		}
		p.apply(operator, &operands)
	})
}

func (p *pen) apply(operator string, operands *[6]pdf.Value) {
	number := func(i int) float64 { return operands[i].Float64() }
	switch operator {
	case "BT":
		p.scaleX, p.scaleY, p.lineX, p.x, p.y = 1, 1, 0, 0, 0
	case "Tf":
		p.font, p.size = p.fontNamed(operands[1].Name()), number(0)
	case "Tc":
		p.spacing = number(0)
	case "TL":
		p.leading = number(0)
	case "Tm":
		p.scaleX, p.scaleY = math.Hypot(number(5), number(4)), math.Hypot(number(3), number(2))
		p.lineX, p.x, p.y = number(1), number(1), number(0)
	case "TD":
		p.leading = -number(0)
		p.move(number(1), number(0))
	case "Td":
		p.move(number(1), number(0))
	case "T*":
		p.move(0, -p.leading)
	case "'", `"`:
		p.move(0, -p.leading)
		p.show(operands[0].RawString())
	case "Tj":
		p.show(operands[0].RawString())
	case "TJ":
		for i := range operands[0].Len() {
			part := operands[0].Index(i)
			p.show(part.RawString())
			p.x -= part.Float64() / glyphUnits * p.size * p.scaleX
		}
	case "Do":
		p.drawForm(p.resources.Key("XObject").Key(operands[0].Name()))
	}
}

func (p *pen) move(right, up float64) {
	p.lineX += right * p.scaleX
	p.x, p.y = p.lineX, p.y+up*p.scaleY
}

func (p *pen) drawForm(form pdf.Value) {
	if form.Key("Subtype").Name() != "Form" || p.nesting == maxFormNesting {
		return
	}
	resources := form.Key("Resources")
	if resources.IsNull() {
		resources = p.resources
	}
	inner := newPen(p.document, resources, p.nesting+1)
	inner.started, inner.lastY = p.started, math.Inf(1)
	if inner.draw(form); !math.IsInf(inner.lastY, 1) {
		p.started, p.lastY = true, math.Inf(1)
	}
}

func (p *pen) show(codes string) {
	if codes == "" || p.font == nil {
		return
	}
	text, width, glyphs := p.font.decode(codes)
	out := &p.document.text
	size := math.Abs(p.size * p.scaleY)
	switch rise, gap := math.Abs(p.y-p.lastY), p.x-p.lastX; {
	case !p.started:
	case rise > paragraphGap*size:
		out.WriteString("\n\n")
	case rise > lineGap*size:
		out.WriteByte('\n')
	case (gap > wordGap*size || gap < -size) && !strings.HasSuffix(out.String(), " ") && !strings.HasPrefix(text, " "):
		out.WriteByte(' ')
	}
	out.WriteString(text)
	p.document.hasText = p.document.hasText || strings.TrimSpace(text) != ""
	p.x += (width/glyphUnits*p.size + float64(glyphs)*p.spacing) * p.scaleX
	p.started, p.lastX, p.lastY = true, p.x, p.y
}

func (p *pen) fontNamed(name string) *pdfFont {
	if p.fonts[name] == nil {
		// A name holds for one page only, so the document knows a font by its definition.
		definition := p.resources.Key("Font").Key(name)
		key := definition.String()
		if p.document.fonts[key] == nil {
			p.document.fonts[key] = newFont(definition)
		}
		p.fonts[name] = p.document.fonts[key]
	}
	return p.fonts[name]
}

type pdfFont struct {
	encoding  pdf.TextEncoding
	codeBytes int
	widths    map[int]float64
	fallback  float64
	letters   map[string]string
}

func newFont(definition pdf.Value) *pdfFont {
	checkSize(definition.Key("ToUnicode"))
	font := &pdfFont{encoding: (&pdf.Font{V: definition}).Encoder(), codeBytes: 1, fallback: usualWidth,
		widths: map[int]float64{}, letters: map[string]string{}}
	if definition.Key("Subtype").Name() != "Type0" {
		font.setWidths(int(definition.Key("FirstChar").Int64()), definition.Key("Widths"))
		return font
	}
	glyphs := definition.Key("DescendantFonts").Index(0)
	font.codeBytes, font.fallback = 2, glyphUnits
	if width := glyphs.Key("DW").Float64(); width > 0 {
		font.fallback = width
	}
	// The list holds "first [widths]" and "first last width".
	list, budget := glyphs.Key("W"), maxGlyphCode
	for i := 0; i+1 < list.Len(); i += 2 {
		first, next := int(list.Index(i).Int64()), list.Index(i+1)
		if next.Kind() == pdf.Array {
			font.setWidths(first, next)
			continue
		}
		i++
		for code := first; code <= int(next.Int64()) && budget > 0; code, budget = code+1, budget-1 {
			font.widths[code] = list.Index(i + 1).Float64()
		}
	}
	return font
}

func (f *pdfFont) setWidths(first int, widths pdf.Value) {
	for i := range widths.Len() {
		f.widths[first+i] = widths.Index(i).Float64()
	}
}

func (f *pdfFont) decode(codes string) (text string, width float64, glyphs int) {
	var letters strings.Builder
	for ; len(codes) >= f.codeBytes; codes = codes[f.codeBytes:] {
		code := codes[:f.codeBytes]
		letter, known := f.letters[code]
		if !known {
			letter = strings.Map(printable, f.encoding.Decode(code))
			if spelt := strings.Index("ﬀﬁﬂﬃﬄ", letter); len(letter) == len("ﬀ") && spelt >= 0 {
				letter = [...]string{"ff", "fi", "fl", "ffi", "ffl"}[spelt/len("ﬀ")]
			}
			f.letters[code] = letter
		}
		letters.WriteString(letter)
		number := int(code[0])
		if f.codeBytes == 2 {
			number = number<<8 | int(code[1])
		}
		advance, known := f.widths[number]
		if !known {
			advance = f.fallback
		}
		width, glyphs = width+advance, glyphs+1
	}
	return letters.String(), width, glyphs
}

func printable(r rune) rune {
	if r < ' ' {
		return ' '
	}
	return r
}
