package main

import (
	"fmt"

	"github.com/origo/origo/device"
	"github.com/origo/origo/internal/testkit/opcheck"
)

type doctorCommand struct {
	deviceFlags
	JSON bool `help:"Print a line of JSON for each device."`
}

type diagnosis struct {
	device.Status
	Passed   int      `json:"passed"`
	Failures []string `json:"failures"`
}

func (c *doctorCommand) Run(s *shell) error {
	return c.withEach(s, func(d *device.Device) error {
		found := diagnosis{Failures: []string{}}
		for _, check := range opcheck.Cases() {
			if err := check.Check(d); err != nil {
				found.Failures = append(found.Failures, fmt.Sprintf("%s: %v", check.Name, err))
			} else {
				found.Passed++
			}
		}
		found.Status = d.Status()
		if err := c.print(s, found); err != nil || len(found.Failures) == 0 {
			return err
		}
		return fmt.Errorf("%s failed %d checks", found.Name, len(found.Failures))
	})
}

func (c *doctorCommand) print(s *shell, found diagnosis) error {
	if c.JSON {
		return printJSON(s, found)
	}
	s.printf("%s: %s, %s\n", found.Name, found.Description, found.Precision)
	if found.Fallback != "" {
		s.printf("  no GPU: %s\n", found.Fallback)
	}
	for _, failure := range found.Failures {
		s.printf("  FAILED %s\n", failure)
	}
	s.printf("  %d of %d cases agree with float64 on the CPU\n", found.Passed, found.Passed+len(found.Failures))
	return nil
}
