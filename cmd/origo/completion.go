package main

import (
	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/origo/origo/models"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Each script has the shell run origo with the line so far in COMP_LINE. Unlike
// kongplete's own, they leave the shell to complete the names of files.
var completionScripts = map[string]string{
	"bash": "complete -o default -C origo origo",
	"zsh":  "autoload -Uz compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\ncomplete -o default -C origo origo",
	"fish": `complete -c origo -a '(env COMP_LINE=(commandline -cp) origo)'`,
}

func (c *completionCommand) Help() string {
	return `In ~/.bashrc:

	source <(origo completion bash)

In ~/.zshrc:

	source <(origo completion zsh)

In ~/.config/fish/config.fish:

	origo completion fish | source`
}

func (c *completionCommand) Run(s *shell) error {
	s.printf("%s\n", completionScripts[c.Shell])
	return nil
}

// completed prints the candidates for a word, and reports true, if a shell has asked for them.
func completed(parser *kong.Kong) (asked bool) {
	kongplete.Complete(parser, kongplete.WithExitFunc(func(int) { asked = true }),
		kongplete.WithPredictor("model", complete.PredictFunc(func(complete.Args) []string { return modelNames() })),
		kongplete.WithPredictor("trainable", complete.PredictFunc(func(complete.Args) []string { return append(modelNames(), auto) })))
	return asked
}

func modelNames() (names []string) {
	for _, model := range models.List() {
		names = append(names, model.Name)
	}
	return names
}
