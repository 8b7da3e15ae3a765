package layers

import "github.com/origo/origo/engine"

// InceptionWidths are the numbers of filters in an [Inception] block, in the
// order of GoogLeNet's table. Its first block is {64, 96, 128, 16, 32, 32}.
type InceptionWidths struct {
	Conv1          int // 1x1
	Reduce3, Conv3 int // 1x1 and then 3x3
	Reduce5, Conv5 int // 1x1 and then 5x5
	Pool           int // 1x1, after 3x3 max pooling
}

// Inception runs four branches over images [N,H,W,C], keeping their size, and
// joins the channels. Its units are name.branch1, branch2.0, branch2.1, branch3.0,
// branch3.1 and branch4.1; each is a convolution conv, a batch norm bn and a ReLU.
func Inception(x engine.Value, name string, w InceptionWidths) engine.Value {
	unit := func(x engine.Value, branch string, outputs, size int) engine.Value {
		prefix := name + ".branch" + branch
		return BatchNorm(ConvWithoutBias(x, prefix+".conv", outputs, size, engine.ConvOptions{Pad: size / 2}), prefix+".bn").ReLU()
	}
	return engine.Concat(-1,
		unit(x, "1", w.Conv1, 1),
		unit(unit(x, "2.0", w.Reduce3, 1), "2.1", w.Conv3, 3),
		unit(unit(x, "3.0", w.Reduce5, 1), "3.1", w.Conv5, 5),
		unit(x.MaxPool(3, engine.PoolOptions{Stride: 1, Pad: 1}), "4.1", w.Pool, 1),
	)
}
