package api

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft/graft/internal/jsondoc"
)

// InventoryPath is the annotation on an app that holds its Inventory.
var InventoryPath = jsondoc.Path{"metadata", "annotations", "graft.dev/pool-workloads"}

// An Inventory is what Graft remembers about an app's workloads. It is kept in
// an annotation, because backup tools drop the status.
type Inventory struct {
	// App and UID identify the app that Graft wrote this for. An app with the
	// same name and another UID has been restored from a backup.
	App string    `json:"app"`
	UID types.UID `json:"uid"`
	// Pools is the number of pools that the app ran in.
	Pools int `json:"pools"`
	// Names holds, by pool, the names of workloads that Graft took over. A
	// StatefulSet finds its volumes by its name, so an entry outlives its workload.
	Names map[string]string `json:"names,omitempty"`
}

// FromBackup reports whether the app is a restored copy that Graft has not finished with.
func (app *App) FromBackup() bool { return app.Inventory.UID != "" && app.Inventory.UID != app.UID }

// inventoryOf ignores an inventory that is unreadable, or was copied from an app with another name.
func inventoryOf(object *jsondoc.Value) Inventory {
	var inventory Inventory
	if json.Unmarshal(object.Get(InventoryPath...).Text(), &inventory) != nil || !object.Get("metadata", "name").Is(inventory.App) {
		return Inventory{}
	}
	return inventory
}
