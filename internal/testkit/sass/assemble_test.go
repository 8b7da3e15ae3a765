package sass

import (
	"maps"
	"strings"
	"testing"
)

func TestParseLog(t *testing.T) {
	module := parseLog(`ptxas info    : 0 bytes gmem
ptxas info    : (C7510) Potential Performance Loss: wgmma.mma_async instructions are serialized
ptxas info    : Compiling entry function 'lean' for 'sm_90a'
ptxas info    : Function properties for lean
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 48 registers, used 1 barriers
ptxas info    : Compile time = 153.539 ms
ptxas info    : Compiling entry function 'greedy' for 'sm_90a'
ptxas info    : Function properties for greedy
    24 bytes stack frame, 20 bytes spill stores, 28 bytes spill loads
ptxas info    : Used 255 registers, 376 bytes cmem[0]
`)
	want := map[string]Resources{"lean": {Registers: 48}, "greedy": {Registers: 255, SpillBytes: 20, LocalBytes: 24}}
	if !maps.Equal(module.Resources, want) {
		t.Errorf("got %v, want %v", module.Resources, want)
	}
	faults := "greedy spills 20 bytes, and has 24 bytes of local memory\n" +
		"ptxas info    : (C7510) Potential Performance Loss: wgmma.mma_async instructions are serialized"
	if err := module.Check(); err == nil || err.Error() != faults {
		t.Errorf("got %v, want %s", err, faults)
	}
}

// The kernel widen loads 8 bytes and stores 16 in a loop, and indexed needs a local array.
const example = `
.version 8.0
.target sm_75
.address_size 64
.visible .entry widen(.param .u64 start, .param .u64 end) {
	.reg .u64 %at, %end;
	.reg .f32 %x, %y;
	.reg .pred %more;
	ld.param.u64 %at, [start];
	ld.param.u64 %end, [end];
top:
	.pragma "nounroll";
	ld.global.v2.f32 {%x, %y}, [%at];
	st.global.v4.f32 [%at+16], {%x, %y, %y, %x};
	add.u64 %at, %at, 32;
	setp.lt.u64 %more, %at, %end;
	@%more bra top;
	ret;
}
.visible .entry indexed(.param .u64 out, .param .u64 i, .param .u64 j) {
	.local .align 4 .b8 array[256];
	.reg .u64 %out, %base, %i, %j;
	.reg .u32 %x;
	ld.param.u64 %out, [out];
	ld.param.u64 %i, [i];
	ld.param.u64 %j, [j];
	mov.u64 %base, array;
	add.u64 %i, %i, %base;
	add.u64 %j, %j, %base;
	st.local.u32 [%i], 1;
	ld.local.u32 %x, [%j];
	st.global.u32 [%out], %x;
	ret;
}
`

func TestAssemble(t *testing.T) {
	for _, assembler := range []Assembler{Oldest(t), Newest(t)} {
		for _, arch := range []string{"sm_75", "sm_90"} {
			t.Run(assembler.Release+"/"+arch, func(t *testing.T) {
				module, err := assembler.Assemble(example, arch)
				if err != nil {
					t.Fatal(err)
				}
				err = module.Check()
				if err == nil || err.Error() != "indexed spills 0 bytes, and has 256 bytes of local memory" {
					t.Errorf("got %v, want a complaint about the local array alone", err)
				}
				kernels, err := module.Disassemble()
				if err != nil {
					t.Fatal(err)
				}
				loops, err := kernels["widen"].MemoryLoops()
				if err != nil || len(loops) != 1 || loops[0].LoadedBytes != 8 || loops[0].StoredBytes != 16 {
					t.Errorf("got %+v and %v, want one loop that loads 8 bytes and stores 16", loops, err)
				}
			})
		}
	}
}

func TestOldestRefusesNewerPTX(t *testing.T) {
	newer := strings.Replace(example, ".version 8.0", ".version 8.1", 1)
	if _, err := Newest(t).Assemble(newer, "sm_90"); err != nil {
		t.Error(err)
	}
	_, err := Oldest(t).Assemble(newer, "sm_90")
	if err == nil || !strings.Contains(err.Error(), "Unsupported .version 8.1") {
		t.Errorf("got %v, want ptxas's own message", err)
	}
}
