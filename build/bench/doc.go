// Package bench measures the built command-line program from outside, beside its peers. Run it with `make bench`.
//
// Each figure is the median over a benchmark's runs. Every run's result is checked, so a failure is never
// counted as speed. Peers start only where the network is loopback alone, with an empty home and no keys.
package bench
