// Package peers measures `unstick run` beside its peer, which is kube-state-metrics with
// Prometheus and Alertmanager, on one real control plane. It holds only benchmarks, for Linux.
//
//	.ci/benchtools
//	make bench PACKAGES=./e2e/bench/peers
//
// This runs unstick alone, for long enough to show whether its memory stays flat:
//
//	make bench PACKAGES=./e2e/bench/peers BENCH=LongChurn TESTFLAGS='-v -churn=15m'
//
// The cluster has an Event for each pod. Once a contender has made its first report, 210 pods
// change a second, 10 Events repeat, and 10 new Events take the place of the oldest.
//
// Each contender calls a webhook when a pod has been Terminating for five seconds. The peer is
// untuned, and keeps every metric of the kinds that it watches.
//
// The environment may set:
//
//	UNSTICK_BENCH_NODES   the cluster's size, at 30 pods a node; 1000 unless set
//	UNSTICK_TEST_PROGRAM  the unstick to measure, in place of a build of this checkout
package peers
