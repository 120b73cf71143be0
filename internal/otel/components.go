package otel

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	healthCheckExtension = "health_check"
	healthCheckPort      = 13133
	metricsPort          = 8888
)

// receiverProtocols holds the default ports of the receivers that have the key "protocols".
var receiverProtocols = map[string]map[string]port{
	"otlp":       {"grpc": tcp(4317), "http": tcp(4318)},
	"jaeger":     {"grpc": tcp(14250), "thrift_http": tcp(14268), "thrift_compact": udp(6831), "thrift_binary": udp(6832)},
	"skywalking": {"grpc": tcp(11800), "http": tcp(12800)},
	"loki":       {"grpc": tcp(9095), "http": tcp(3100)},
}

// receiverPorts holds the receivers that listen on one port. Those with the number 0 must be given one.
var receiverPorts = map[string]port{
	"awsxray": udp(2000), "carbon": tcp(2003), "collectd": tcp(8081), "fluent_forward": tcp(8006), "fluentforward": tcp(8006),
	"influxdb": tcp(8086), "sapm": tcp(7276), "signalfx": tcp(9943), "splunk_hec": tcp(8088), "statsd": udp(8125),
	"wavefront": tcp(2003), "zipkin": tcp(9411),
	"tcplog": tcp(0), "tcp_log": tcp(0), "udplog": udp(0), "udp_log": udp(0),
}

// scrapers are the receivers whose endpoint is a server that they call.
var scrapers = sets.New(strings.Fields(`
	aerospike chrony cloudfoundry cloud_foundry couchdb docker_stats filelog flinkmetrics flink_metrics googlecloudpubsub
	haproxy httpcheck http_check jmx k8s_cluster k8s_events k8sobjects k8s_objects kubeletstats kubelet_stats memcached
	mysql nginx nsxt oracledb podman_stats postgresql prometheus_simple pulsar purefb rabbitmq redis riak saphana snmp
	sshcheck ssh_check vcenter zookeeper`)...)
