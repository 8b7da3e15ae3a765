package codegen

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// Name is that of every generated kernel.
	Name = "map"
	// Threads is the size of their blocks.
	Threads = 256
)

// Job is work for some blocks of a kernel: a Map or a Sum.
type Job interface {
	// write gets a register with the block's number within the job.
	write(w *writer, block operand, c card) footprint
}

type card struct {
	multiprocessors int
	Workspace
}

// footprint is what a job needs of its launch.
type footprint struct{ blocks, sharedBytes int }

// Kernel runs some jobs, on a grid of Blocks.
type Kernel struct {
	Code
	Blocks, SharedBytes int
}

// Generate makes one kernel of jobs that do not depend on each other.
func Generate(jobs []Job, multiprocessors int, workspace Workspace) Kernel {
	c := card{multiprocessors, workspace}
	if len(jobs) > 1 {
		return dispatch(jobs, c)
	}
	w := newWriter("")
	needs := jobs[0].write(w, w.op("mov.u32", "%ctaid.x"), c)
	return Kernel{Code{module(w.String(), len(w.arguments), w.needsAmpere), w.arguments}, needs.blocks, needs.sharedBytes}
}

// dispatch has each block look its job up. The jobs' arguments are in a table, since
// an optimizer has more than a kernel can take, and jobs of the same text share it.
func dispatch(jobs []Job, c card) Kernel {
	var k Kernel
	var bodies []string
	var directory []uint64
	needsAmpere := false
	for _, job := range jobs {
		w := newWriter("%arguments")
		needs := job.write(w, "%block", c)
		body := slices.Index(bodies, w.String())
		if body < 0 {
			body = len(bodies)
			bodies = append(bodies, w.String())
		}
		arguments := c.Table(w.arguments)
		for block := range needs.blocks {
			directory = append(directory, arguments, uint64(body)<<32|uint64(block))
		}
		k.Blocks += needs.blocks
		k.SharedBytes = max(k.SharedBytes, needs.sharedBytes)
		needsAmpere = needsAmpere || w.needsAmpere
	}

	text := lookUp
	for i := range bodies {
		text += fmt.Sprintf("\tsetp.eq.u32 %%chosen, %%body, %d;\n\t@%%chosen bra $body%d;\n", i, i)
	}
	text += "\ttrap;\n"
	for i, body := range bodies {
		text += fmt.Sprintf("$body%d:\n%s\tret;\n", i, body)
	}
	k.Code = Code{module(text, 1, needsAmpere), []uint64{c.Table(directory)}}
	return k
}

const lookUp = `	.reg .b64 %entry, %arguments, %numbers;
	.reg .b32 %block, %body;
	.reg .pred %chosen;
	ld.param.u64 %entry, [argument_0];
	mov.u32 %block, %ctaid.x;
	mad.wide.u32 %entry, %block, 16, %entry;
	ld.global.nc.v2.u64 {%arguments, %numbers}, [%entry];
	mov.b64 {%block, %body}, %numbers;
`

const moduleFormat = `.version 8.0
.target %s
.address_size 64

.extern .shared .align 16 .b8 shared[];

.visible .entry %s(
%s
)
.maxntid %d, 1, 1
{
%s	ret;
}
`

const oldestTarget, ampereTarget = "sm_75", "sm_80"

func module(body string, arguments int, needsAmpere bool) string {
	target := oldestTarget
	if needsAmpere {
		target = ampereTarget
	}
	return fmt.Sprintf(moduleFormat, target, Name, strings.Join(parameters(arguments), ",\n"), Threads, body)
}

func (w *writer) thread() operand { return w.op("mov.u32", "%tid.x") }
