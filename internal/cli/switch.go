package cli

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/graft/graft/internal/manifest"
	"github.com/graft/graft/internal/preview/report"
	"github.com/graft/graft/internal/switchover"
)

const aboutSwitchFrom = `
Take over from an upstream system. Graft's core must be running. The command
checks the cluster, prints a plan that names every workload that would roll, and
asks before it acts. If it is interrupted, run it again.

Usage: graft switch from kruise|openyurt|jaeger-operator [flags]
`

const aboutSwitchBack = `
Hand back to the system that Graft took over from, with the CRDs and webhooks
that the switch saved. It prints a plan and asks before it acts. If it is
interrupted, run it again.

Usage: graft switch back kruise|openyurt|jaeger-operator [flags]
`

type switchOptions struct {
	clusterOptions
	switchover.Options
	files       manifest.Input
	yes         bool
	stepTimeout time.Duration
}

func switchFrom(ctx context.Context, args []string, p *Program) error {
	o, flags := new(switchOptions), flag.NewFlagSet("switch from", flag.ContinueOnError)
	agentImage := flags.String("agent-image", "", "for jaeger-operator, the default agent `IMAGE` that it ran with")
	if err := o.parse(flags, args, aboutSwitchFrom, p); err != nil {
		return err
	}
	if *agentImage != "" {
		if o.Upstream.Name != "jaeger-operator" {
			return usageErrorf("--agent-image is only for jaeger-operator")
		}
		o.Settings = map[string]string{"agentImage": *agentImage}
	}
	return o.run(ctx, p, switchover.From, "from "+o.Upstream.Title+" to Graft")
}

func switchBack(ctx context.Context, args []string, p *Program) error {
	o, flags := new(switchOptions), flag.NewFlagSet("switch back", flag.ContinueOnError)
	declareFiles(flags, &o.files)
	if err := o.parse(flags, args, aboutSwitchBack, p); err != nil {
		return err
	}
	saved, err := p.readFiles(o.files)
	if err != nil {
		return err
	}
	for _, object := range saved {
		o.Saved = append(o.Saved, object.JSON)
	}
	return o.run(ctx, p, switchover.Back, "from Graft back to "+o.Upstream.Title)
}

func (o *switchOptions) parse(flags *flag.FlagSet, args []string, about string, p *Program) error {
	o.declare(flags)
	flags.Var(&o.dryRun, "dry-run", "check the cluster and print the plan, and change nothing")
	flags.BoolVar(&o.yes, "y", false, "do not ask before acting")
	flags.DurationVar(&o.stepTimeout, "timeout", 5*time.Minute, "the `TIME` that each step may take; 0 is no limit")
	flags.StringVar(&o.Namespace, "upstream-namespace", "", "`NAME` of the namespace that the upstream system runs in (default found from its webhooks)")
	words, err := parseFlags(flags, args, about, p.Out)
	if err != nil {
		return err
	}
	// "switch back to kruise" reads well, so it works too.
	name := strings.TrimPrefix(strings.Join(words, " "), "to ")
	i := slices.IndexFunc(switchover.Upstreams, func(u *switchover.Upstream) bool { return u.Name == name || strings.EqualFold(u.Title, name) })
	if i < 0 {
		return usageErrorf("name one system: kruise, openyurt or jaeger-operator")
	}
	if o.namespace != "" {
		return usageErrorf("a switch covers every namespace, so it takes no -n; see --upstream-namespace")
	}
	o.Upstream = switchover.Upstreams[i]
	return nil
}

func (o *switchOptions) run(ctx context.Context, p *Program, makePlan func(context.Context, switchover.Options) (*switchover.Plan, error), title string) error {
	conn, err := p.connect(ctx, o.clusterOptions)
	if err != nil {
		return err
	}
	if o.dryRun == "" {
		if err := switchover.CheckRights(ctx, conn.Client); err != nil {
			return err
		}
	}
	o.Cluster = conn.Options
	plan, err := makePlan(ctx, o.Options)
	if err != nil {
		return err
	}
	if len(plan.Steps) == 0 {
		fmt.Fprintf(p.Out, "Nothing to do: Graft does not stand in for %s.\n", o.Upstream.Title)
		return nil
	}
	fmt.Fprintf(p.Out, "Plan for the switch %s, at %s:\n", title, conn.server)
	p.printPlan(plan)
	if o.dryRun != "" {
		return nil
	}
	if !o.yes {
		if err := p.confirm(ctx); err != nil {
			return err
		}
	}
	fmt.Fprintln(p.Out)
	for i, step := range plan.Steps {
		fmt.Fprintf(p.Out, "[%d/%d] %s\n", i+1, len(plan.Steps), step.Description)
		if err := o.runStep(ctx, step); err != nil {
			return fmt.Errorf("step %d: %w; run the command again to go on", i+1, err)
		}
	}
	fmt.Fprintf(p.Out, "\nSwitched %s.\n%s\n", title, plan.Afterwards)
	return nil
}

func (o *switchOptions) runStep(ctx context.Context, step switchover.Step) error {
	if o.stepTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.stepTimeout)
		defer cancel()
	}
	return step.Run(ctx)
}

func (p *Program) printPlan(plan *switchover.Plan) {
	for i, step := range plan.Steps {
		fmt.Fprintf(p.Out, "%3d. %s\n", i+1, step.Description)
	}
	switch {
	case plan.Resumes:
		fmt.Fprintln(p.Out, "\nThis finishes an earlier switch. Steps that are done change nothing.")
	case len(plan.Rolls) == 0:
		fmt.Fprintln(p.Out, "\nThese steps roll no workload.")
	default:
		fmt.Fprintln(p.Out, "\nThese workloads will roll:")
	}
	for _, roll := range plan.Rolls {
		fmt.Fprintln(p.Out, "  "+report.Printable(roll))
	}
	p.warn(plan.Warnings...)
}

func (p *Program) confirm(ctx context.Context) error {
	fmt.Fprint(p.Err, "\nGo on? [y/N] ")
	// The read cannot be canceled, so it runs apart to let Ctrl-C through.
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(p.In).ReadString('\n') // no input is no consent
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was changed; answer y, or pass --yes")
}
