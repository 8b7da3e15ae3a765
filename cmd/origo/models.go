package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/origo/origo/data"
	"github.com/origo/origo/models"
)

type modelsCommand struct {
	Model string `arg:"" optional:"" predictor:"model" help:"Explain the settings of this one."`
	JSON  bool   `help:"Print an array of JSON objects."`
}

func (c *modelsCommand) Run(s *shell) error {
	list := models.List()
	if c.Model != "" {
		one, err := models.Find(c.Model)
		if err != nil {
			return err
		}
		list = []models.Description{one}
	}
	if c.JSON {
		return printJSON(s, list)
	}
	table := tabwriter.NewWriter(s, 0, 0, 2, ' ', 0)
	printf := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format, args...) }
	for _, model := range list {
		printf("%s: %s\n  data: %s\n", model.Name, model.Summary, listKinds(model.Data))
		if c.Model != "" {
			printf("%s\nevery model\n%s", explain(model.Settings), explain(dataSettings))
			return table.Flush()
		}
		printf("%s\n", summarise(model.Settings))
	}
	printf("every model\n%s\norigo models MODEL explains a model's settings, and origo train auto chooses a model.\n", explain(dataSettings))
	return table.Flush()
}

// explain gives each setting a line, with a tab before its help.
func explain(settings []models.Setting) string {
	var text strings.Builder
	for _, setting := range settings {
		fmt.Fprintf(&text, "  %s=%s\t%s\n", setting.Key, setting.Default, setting.Help)
	}
	return text.String()
}

// summarise fills lines with the settings and their defaults.
func summarise(settings []models.Setting) string {
	const width = 100
	text := ""
	line := " "
	for _, setting := range settings {
		item := " " + setting.Key + "=" + setting.Default
		if len(line)+len(item) > width {
			text = text + line + "\n"
			line = " "
		}
		line += item
	}
	return text + line + "\n"
}

func listKinds(kinds []data.Kind) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(kinds), "[]"), " ", ", ")
}
