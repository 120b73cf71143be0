package sidecar

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

// Revision.Records depends on this, whatever the compressor did before.
func TestEqualDataCompressesEqually(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts, first := make([][]byte, 50), make([]compressedData, 50)
	for i := range texts {
		for range i * i * 4 {
			texts[i] = fmt.Appendf(texts[i], `{"name":"N%d"},`, random.IntN(100))
		}
		first[i] = compress(texts[i])
	}
	for _, i := range random.Perm(len(texts)) {
		if again := compress(texts[i]); again != first[i] || !bytes.Equal(again.bytes(), texts[i]) {
			t.Errorf("text %d, of %d bytes, came out differently", i, len(texts[i]))
		}
	}
}
