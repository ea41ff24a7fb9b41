package placement

import (
	"math/big"
	"math/bits"
)

// nodeSet has a bit for each node, since there may be as many sets as nodes.
type nodeSet struct{ bits big.Int }

func (s *nodeSet) add(n *node)      { s.bits.SetBit(&s.bits, n.index, 1) }
func (s *nodeSet) has(n *node) bool { return s.bits.Bit(n.index) == 1 }

func (s *nodeSet) intersect(a, b *nodeSet) { s.bits.And(&a.bits, &b.bits) }

func (s *nodeSet) len() (count int) {
	for _, word := range s.bits.Bits() {
		count += bits.OnesCount(uint(word))
	}
	return count
}
