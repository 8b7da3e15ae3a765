package main

import (
	"fmt"

	"github.com/origo/origo/data"
	"github.com/origo/origo/engine"
	"github.com/origo/origo/internal/fault"
	"github.com/origo/origo/models"
)

// auto is the name for whichever model suits the data.
const auto = "auto"

// describeModel says what data a model's name takes.
func describeModel(model string) (models.Description, error) {
	if model == auto {
		return models.Description{Data: data.AllKinds()}, nil
	}
	return models.Find(model)
}

// settleBySaved makes auto the model that a run began as, or else the one that --init names.
func (c *trainCommand) settleBySaved(s *shell, begun *engine.Checkpoint, start engine.Info) error {
	switch {
	case c.Model != auto:
	case begun != nil:
		c.settle(s, begun.Name, "as the run began")
	case start.Name != "":
		c.settle(s, start.Name, "as in "+c.Init)
	case c.Init != "":
		return fault.Inputf("%s is not a model that origo saved, so auto cannot tell which net the weights are for: name it", c.Init)
	}
	return nil
}

// settleByData makes auto the model that suits a set.
func (c *trainCommand) settleByData(s *shell, set *data.Set) error {
	if c.Model != auto {
		return nil
	}
	// Nearly every table has a column to predict, and nothing in the file says which.
	if set.Kind == data.Table && set.Targets == nil {
		return fault.Inputf("%s is a table: name the column to predict with --target, one of %s; or for no target, name a model such as autoencoder or som",
			c.Data, listColumns(set.Columns))
	}
	name, holds := models.Suggest(set)
	c.settle(s, name, "for "+holds)
	return nil
}

func (c *trainCommand) settle(s *shell, model, reason string) {
	c.Model = model
	s.notef("model: %s, %s", model, reason)
}

// listColumns names the first and the last of many, where a target usually stands.
func listColumns(columns []data.Column) string {
	const atEachEnd = 15
	text := ""
	for i, column := range columns {
		switch {
		case i < atEachEnd || i >= len(columns)-atEachEnd:
			text += fmt.Sprintf(", %q", column.Name)
		case i == atEachEnd:
			text += ", ..."
		}
	}
	return text[min(2, len(text)):]
}
