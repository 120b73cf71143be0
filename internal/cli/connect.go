package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/graft/graft/internal/jsondoc"
	"github.com/graft/graft/internal/kube"
	"github.com/graft/graft/internal/kube/kubeconfig"
	"github.com/graft/graft/internal/preview"
)

// clusterOptions are the flags of every command that talks to a cluster.
type clusterOptions struct {
	kubeconfig                 kubeconfig.Options
	namespace, systemNamespace string
	// dryRun is declared only by the commands that write.
	dryRun dryRun
}

func (o *clusterOptions) declare(flags *flag.FlagSet) {
	flags.StringVar(&o.kubeconfig.Path, "kubeconfig", "", "kubeconfig `FILE` (default $KUBECONFIG, else ~/.kube/config)")
	flags.StringVar(&o.kubeconfig.Context, "context", "", "`NAME` of the kubeconfig's context")
	flags.StringVar(&o.kubeconfig.As, "as", "", "`USER` to impersonate")
	flags.StringVar(&o.namespace, "n", "", "the `NAMESPACE` to look in")
	flags.StringVar(&o.systemNamespace, "system-namespace", "", "`NAME` of the namespace with Graft's revisions and settings (default the one that Graft runs in)")
}

// dryRun is the value of kubectl's --dry-run. Empty means none.
type dryRun string

func (d *dryRun) declare(flags *flag.FlagSet) {
	flags.Var(d, "dry-run", "change nothing; the API server still checks the change, unless this is --dry-run=client")
}

func (d *dryRun) String() string   { return string(*d) }
func (d *dryRun) IsBoolFlag() bool { return true }

func (d *dryRun) Set(value string) error {
	mode, ok := map[string]dryRun{"true": "server", "server": "server", "client": "client", "none": "", "false": ""}[value]
	if !ok {
		return errors.New("choose server, client or none")
	}
	*d = mode
	return nil
}

// A connection is a cluster that a command has logged in to. Its Options hold
// the client, the user's namespace and Graft's.
type connection struct {
	preview.Options
	server string
}

// connect finds the cluster as kubectl does, logs in, and finds Graft's namespace.
func (p *Program) connect(ctx context.Context, o clusterOptions) (*connection, error) {
	config, err := kubeconfig.Load(o.kubeconfig)
	if errors.Is(err, kubeconfig.ErrNotFound) && o.kubeconfig == (kubeconfig.Options{}) {
		if inPod, podErr := kubeconfig.InCluster(); podErr == nil {
			config, err = inPod, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if err := config.Login(ctx); err != nil {
		return nil, err
	}
	client := kube.NewClient(config.Server, func(tune func(*http.Transport)) *http.Client {
		authenticated := config.Client(tune)
		authenticated.Transport = &writeTransport{next: authenticated.Transport, dryRun: o.dryRun != "", warn: p.warn}
		return authenticated
	})
	home, err := findGraft(ctx, client)
	if err != nil {
		return nil, fmt.Errorf("cannot use the cluster at %s: %w", config.Server, err)
	}
	conn := &connection{Options: p.offlinePreview(cmp.Or(o.namespace, config.Namespace), cmp.Or(o.systemNamespace, home)), server: config.Server}
	conn.Client, conn.Home = client, cmp.Or(home, conn.SystemNamespace)
	return conn, nil
}

// findGraft returns the namespace that Graft runs in, or "" if the user cannot see it.
func findGraft(ctx context.Context, client *kube.Client) (string, error) {
	webhooks, err := client.Get(ctx, kube.MutatingWebhookConfigurations.At(kube.Key{Name: "graft-pods"}))
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return "", err
	}
	if namespace := webhooks.Get("webhooks", "0", "clientConfig", "service", "namespace").Str(); namespace != "" {
		return namespace, nil
	}
	// The webhook has a URL, or the user may not read it. Anyone can name a
	// Deployment graft, so one counts only if there is no second.
	var namespaces []string
	query := kube.Query{Resource: kube.Deployments, LabelSelector: "app.kubernetes.io/name=graft", FieldSelector: "metadata.name=graft", MetadataOnly: true}
	_, err = client.List(ctx, query, func(obj *jsondoc.Value) { namespaces = append(namespaces, kube.KeyOf(obj).Namespace) })
	if err != nil && !apierrors.IsForbidden(err) {
		return "", err
	}
	if len(namespaces) != 1 {
		return "", nil
	}
	return namespaces[0], nil
}

// A writeTransport makes every write a dry run if asked to, and prints the API server's warnings about it.
type writeTransport struct {
	next   http.RoundTripper
	dryRun bool
	warn   func(...string)
}

func (t *writeTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet {
		return t.next.RoundTrip(req)
	}
	if t.dryRun {
		req = req.Clone(req.Context())
		query := req.URL.Query()
		query.Set("dryRun", "All")
		req.URL.RawQuery = query.Encode()
	}
	resp, err := t.next.RoundTrip(req)
	// After a conflict the write is sent again, and would repeat its warnings.
	if err == nil && resp.StatusCode != http.StatusConflict {
		warnings, _ := utilnet.ParseWarningHeaders(resp.Header.Values("Warning"))
		for _, warning := range warnings {
			t.warn(warning.Text)
		}
	}
	return resp, err
}
