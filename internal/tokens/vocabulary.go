package tokens

import (
	_ "embed"
	"hash/maphash"
	"math"
	"math/bits"
	"sync"
)

// build/prices/vocabularies.mjs writes these files. Each holds its tokens in rank order, as a length
// byte and then the token, so a token's offset serves as its rank and the file is used where it lies.
var (
	//go:embed vocabulary/o200k.bin
	o200kFile string
	//go:embed vocabulary/cl100k.bin
	cl100kFile string
	//go:embed vocabulary/mistral.bin
	mistralFile string

	o200k = sync.OnceValue(func() *encoding {
		return &encoding{vocabulary: index(o200kFile), classes: runeClasses(), pieceEnd: (*classTable).o200kPiece}
	})
	cl100k = sync.OnceValue(func() *encoding {
		return &encoding{vocabulary: index(cl100kFile), classes: runeClasses(), pieceEnd: (*classTable).cl100kPiece}
	})
	mistral = sync.OnceValue(func() *encoding {
		return &encoding{vocabulary: index(mistralFile), classes: runeClasses(), pieceEnd: (*classTable).sentencePiece, fromRunes: true}
	})
)

const (
	offsetBits    = 21 // the rest of a slot holds bits of the hash, so that a miss seldom reads the file
	offsetMask    = 1<<offsetBits - 1
	noRank        = math.MaxUint32
	maxTokenBytes = 128
)

// vocabulary is an open-addressed hash table over a vocabulary file.
type vocabulary struct {
	file  string
	slots []uint32
	seed  maphash.Seed
}

func index(file string) vocabulary {
	// A token takes 7 or 8 bytes of its file, so this leaves the table under half full.
	v := vocabulary{file: file, slots: make([]uint32, 1<<bits.Len(uint(len(file)/4))), seed: maphash.MakeSeed()}
	mask := uint64(len(v.slots) - 1)
	for at := 0; at < len(file); {
		start := at + 1
		at = start + int(file[at])
		hash := maphash.String(v.seed, file[start:at])
		i := hash & mask
		for v.slots[i] != 0 {
			i = (i + 1) & mask
		}
		v.slots[i] = uint32(hash>>32)&^offsetMask | uint32(start)
	}
	return v
}

// rank orders tokens by how early they merge. It is noRank for a string that is no token.
func (v *vocabulary) rank(token string) uint32 {
	if len(token) > maxTokenBytes {
		return noRank
	}
	hash := maphash.String(v.seed, token)
	mask := uint64(len(v.slots) - 1)
	for i := hash & mask; v.slots[i] != 0; i = (i + 1) & mask {
		if slot := v.slots[i]; (slot^uint32(hash>>32))&^offsetMask == 0 {
			start := int(slot & offsetMask)
			if v.file[start:start+int(v.file[start-1])] == token {
				return uint32(start)
			}
		}
	}
	return noRank
}
