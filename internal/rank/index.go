// Package rank orders documents by how well they answer a query, with BM25F.
//
// It is the one ranking in the product: tools, passages of a page and stored results all use it.
package rank

import (
	"cmp"
	"math"
	"slices"
)

// The usual BM25 constants: how fast repeats of a term stop counting, and how much length is held against a field.
const (
	saturation    = 1.2
	lengthPenalty = 0.75
)

// Hit is a document that shares a term with the query.
type Hit struct {
	Index int
	Score float64
}

type posting struct {
	document int32
	weight   float32
}

// Index is a fixed set of documents. It is safe for concurrent use.
type Index struct {
	size     int
	postings map[string][]posting
}

// Texts indexes documents that have one field.
func Texts(texts []string) *Index {
	documents := make([][]string, len(texts))
	for i := range texts {
		documents[i] = texts[i : i+1]
	}
	return New(documents, []float64{1})
}

// New indexes documents, each of which has one text for each of the field weights.
func New(documents [][]string, weights []float64) *Index {
	stems := map[string]string{}
	terms := make([][][]string, len(documents))
	averages := make([]float64, len(weights))
	for d, fields := range documents {
		terms[d] = make([][]string, len(fields))
		for f, text := range fields {
			terms[d][f] = appendTerms(nil, text, stems)
			averages[f] += float64(len(terms[d][f])) / float64(len(documents))
		}
	}
	index := &Index{size: len(documents), postings: map[string][]posting{}}
	frequencies := map[string]float64{}
	for d, fields := range terms {
		clear(frequencies)
		for f, field := range fields {
			each := weights[f] / (1 - lengthPenalty + lengthPenalty*float64(len(field))/averages[f])
			for _, term := range field {
				frequencies[term] += each
			}
		}
		for term, frequency := range frequencies {
			weight := frequency * (saturation + 1) / (frequency + saturation)
			index.postings[term] = append(index.postings[term], posting{int32(d), float32(weight)})
		}
	}
	return index
}

// Scores returns each document's score for the terms, which count by their weights.
func (x *Index) Scores(terms map[string]float64) []float64 {
	scores := make([]float64, x.size)
	ordered := make([]string, 0, len(terms))
	for term := range terms {
		ordered = append(ordered, term)
	}
	slices.Sort(ordered) // sums in a fixed order give the same ties every time
	for _, term := range ordered {
		postings := x.postings[term]
		rarity := math.Log(1 + (float64(x.size-len(postings))+0.5)/(float64(len(postings))+0.5))
		for _, p := range postings {
			scores[p.document] += terms[term] * rarity * float64(p.weight)
		}
	}
	return scores
}

// Query gives each distinct term of a text the weight 1.
func Query(text string) map[string]float64 {
	terms := map[string]float64{}
	for _, term := range Terms(text) {
		terms[term] = 1
	}
	return terms
}

// Search returns the best documents, at most limit of them.
func (x *Index) Search(query string, limit int) []Hit { return Top(x.Scores(Query(query)), limit) }

// Top returns the highest positive scores, best first; ties keep the documents' order.
func Top(scores []float64, limit int) []Hit {
	var hits []Hit
	for i, score := range scores {
		if score > 0 {
			hits = append(hits, Hit{i, score})
		}
	}
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Index-b.Index) })
	return hits[:min(limit, len(hits))]
}
