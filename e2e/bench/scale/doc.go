// Package scale holds the benchmarks of one rule worker on a large cluster, and of check on a sick one.
//
// The worker is the real program, in a process of its own, with all built-in
// rules. The benchmark's process holds a real NATS server, and writes generated
// objects to it as a collector does. The two share the machine's cores.
package scale
