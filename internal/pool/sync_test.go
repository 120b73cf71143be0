package pool

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/graft/graft/internal/pool/api"
	"github.com/graft/graft/internal/pool/render"
)

// The cache lacks the workload's pool. Only the API server's word makes that a reason to delete.
func TestOnlyAConfirmedAbsenceDeletes(t *testing.T) {
	var (
		gone    = poolGone
		broken  = answer{http.StatusInternalServerError, `{kind: Status, code: 500}`}
		current = answer{http.StatusOK, till}
	)
	for name, c := range map[string]struct {
		pool, app answer
		deletes   int
	}{
		"the pool is gone":          {gone, current, 1},
		"the pool is not selected":  {answer{http.StatusOK, hqPool}, current, 1},
		"the pool's watch lags":     {answer{http.StatusOK, northPool}, current, 0},
		"the pool cannot be read":   {broken, current, 0},
		"the pool's CRD is missing": {answer{http.StatusNotFound, "404 page not found"}, current, 0},
		"the app cannot be read":    {gone, broken, 0},
		"the app's watch lags":      {gone, answer{http.StatusOK, strings.Replace(till, "generation: 1", "generation: 2", 1)}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			server := newFakeServer(t, map[string]answer{"GET north": c.pool, "GET till": c.app})
			server.sync(till, stamped("north"))
			if deletes := server.counts["DELETE"]; deletes != c.deletes {
				t.Errorf("%d deletes, want %d", deletes, c.deletes)
			}
		})
	}
}

// An app that is deleted and made again finds its names taken until the garbage collector gets to them.
func TestAFreedNameEndsTheBackoff(t *testing.T) {
	app, north := api.DecodeApp(api.KindAppSet, parse(till)), render.Pool{Name: "north"}
	leftOver := strings.NewReplacer("till-north-x7", render.Name(app, north.Name), "uid: u1", "uid: u0").Replace(stamped(north.Name))
	inputsWith := func(objects ...string) inputs {
		return holding(t, nil, objects...).newController().newSync(app, nil).poolTask(t.Context(), north).inputs
	}
	if inputsWith(leftOver) == inputsWith() {
		t.Error("the create still waits once the name is free")
	}
}

func TestOnlyAForbiddenCreateHoldsBackOtherPools(t *testing.T) {
	cached := []string{till}
	for i := range 20 {
		cached = append(cached, strings.Replace(northPool, "north", fmt.Sprint("pool", i), 1))
	}
	for code, creates := range map[int]int{http.StatusForbidden: maxRefusals, http.StatusUnprocessableEntity: 20} {
		server := newFakeServer(t, map[string]answer{"GET till": {http.StatusOK, till}, "POST deployments": {code, fmt.Sprintf("{kind: Status, code: %d}", code)}})
		server.sync(cached...)
		if server.counts["POST"] != creates {
			t.Errorf("%d creates were refused with %d, want %d", server.counts["POST"], code, creates)
		}
	}
}
