package sass

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// list lays out instructions as cuobjdump does. A line "name:" labels the next one,
// and a branch may end in that name.
func list(source string) string {
	var code, labels []string
	for line := range strings.Lines(strings.TrimSpace(source)) {
		line = strings.TrimSpace(line)
		if label, ok := strings.CutSuffix(line, ":"); ok {
			labels = append(labels, " "+label+" ;", fmt.Sprintf(" %#x ;", 16*len(code)))
			continue
		}
		code = append(code, fmt.Sprintf("  /*%04x*/  %s ;  /* 0x0000000000007918 */\n  /* 0x000fc00000000000 */\n", 16*len(code), line))
	}
	return "\t\tFunction : example\n" + strings.NewReplacer(labels...).Replace(strings.Join(code, ""))
}

func parse(t *testing.T, source string) *Kernel {
	t.Helper()
	kernels, err := parseListing(list(source))
	if err != nil {
		t.Fatal(err)
	}
	return kernels["example"]
}

func TestPathPassesEveryAccessAndNoSlowPath(t *testing.T) {
	got, err := parse(t, `
		@P0 BRA end
		LDG.E.128 R4, [R2.64]
		@!P1 BRA store
		MOV R8, R4
		MOV R9, R5
		store:
		STG.E.64 [R2.64], R4
		end:
		EXIT`).Path()
	if want := (Turn{Instructions: 5, LoadedBytes: 16, StoredBytes: 8}); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestMainLoop(t *testing.T) {
	for _, c := range []struct {
		name, source string
		want         Turn
	}{
		{"code before and after is left out", `
			LDGSTS.E.BYPASS.128 [R1], [R2.64]
			top:
			HMMA.16816.F32.BF16 R4, R8, R12, R4
			@P1 EXIT
			HMMA.16816.F32.BF16 R4, R8, R12, R4
			@P0 BRA top
			HMMA.16816.F32.BF16 R4, R8, R12, R4
			EXIT`,
			Turn{Instructions: 4, MMAs: 2}},
		{"the wide copy is passed, though the narrow one is shorter", `
			top:
			@P0 BRA narrow
			IADD3 R2, R2, 0x10, RZ
			LDGSTS.E.BYPASS.LTC128B.128 [R1], [R2.64]
			BRA multiply
			narrow:
			LDGSTS.E.LTC128B [R1], [R2.64]
			multiply:
			HGMMA.64x128x16.F32.BF16 R24, gdesc[UR8], R24
			BRA.U !UP0, top
			EXIT`,
			Turn{Instructions: 6, MMAs: 1, WideCopies: 1, LoadedBytes: 16}},
		{"the way with fewer instructions has more blocks", `
			top:
			HMMA.1688.F32.TF32 R4, R8, R12, R4
			@P0 BRA long
			@P1 BRA long
			BRA bottom
			long:
			NOP
			NOP
			NOP
			bottom:
			@P2 BRA top
			EXIT`,
			Turn{Instructions: 5, MMAs: 1}},
		{"both arms take two iterations", `
			top:
			@P0 BRA other
			HMMA.1688.F32.TF32 R4, R8, R12, R4
			BRA bottom
			other:
			HMMA.1688.F32.TF32 R4, R8, R12, R4
			bottom:
			@P1 BRA top
			EXIT`,
			Turn{Instructions: 7, MMAs: 2}},
		{"the loop for the remainder is not the main one", `
			top:
			HMMA.1688.F32.TF32 R4, R8, R12, R4
			HMMA.1688.F32.TF32 R4, R8, R12, R4
			@P0 BRA top
			remainder:
			HMMA.1688.F32.TF32 R4, R8, R12, R4
			@P0 BRA remainder
			EXIT`,
			Turn{Instructions: 3, MMAs: 2}},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := parse(t, c.source).MainLoop()
			if err != nil || got != c.want {
				t.Errorf("got %+v and %v, want %+v", got, err, c.want)
			}
		})
	}
}

func TestNothingFollowsAnExit(t *testing.T) {
	kernel := parse(t, `
		top:
		HMMA.1688.F32.TF32 R4, R8, R12, R4
		EXIT
		BRA top`)
	if turn, err := kernel.MainLoop(); err == nil {
		t.Errorf("found the main loop %+v", turn)
	}
	if !kernel.Uses("HMMA", "TF32") || kernel.Uses("HMMA", "BF16") {
		t.Error("the kernel should use HMMA in TF32 alone")
	}
}

func TestMemoryLoops(t *testing.T) {
	got, err := parse(t, `
		LDG.E R0, [R2.64]
		rows:
		LDG.E.U16.CONSTANT R0, [R2.64]
		columns:
		LDG.E.128 R4, [R2.64]
		LD.E.64 R8, [R2.64]
		LDS.128 R12, [R1]
		@!P0 BRA divided
		CALL.REL.NOINC slow
		divided:
		@P1 BRA skip
		STG.E.128 [R2.64], R4
		skip:
		@P2 BRA columns
		ST.E [R2.64], R0
		@P3 BRA rows
		spin:
		@P4 BRA spin
		BRA test
		bytes:
		STG.E.U8 [R2.64], R0
		test:
		@P5 BRA bytes
		EXIT
		slow:
		RET.REL.NODEC R20 0x0`).MemoryLoops()
	want := []MemoryLoop{
		{Turn{Instructions: 10, LoadedBytes: 26, StoredBytes: 20}, 0x10, false},
		{Turn{Instructions: 7, LoadedBytes: 24, StoredBytes: 16}, 0x20, true},
		{Turn{Instructions: 2, StoredBytes: 1}, 0xf0, true},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %+v and %v, want %+v", got, err, want)
	}
	if cost := got[1].Per16Bytes(); cost != 2.8 {
		t.Errorf("7 instructions for 40 bytes make %v for each 16", cost)
	}
}

func TestManyBranches(t *testing.T) {
	source := "top:\n"
	for i := range 64 {
		source += fmt.Sprintf("@P0 BRA skip%d\nLDG.E R0, [R2.64]\nNOP\nskip%[1]d:\n", i)
	}
	got, err := parse(t, source+"@P1 BRA top\nEXIT").MemoryLoops()
	want := []MemoryLoop{{Turn{Instructions: 3*64 + 1, LoadedBytes: 4 * 64}, 0, true}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestBranchToNowhere(t *testing.T) {
	_, err := parseListing(list("BRA 0x40"))
	if err == nil || !strings.Contains(err.Error(), "example: the branch at 0x0 goes to 0x40") {
		t.Errorf("got %v", err)
	}
}
