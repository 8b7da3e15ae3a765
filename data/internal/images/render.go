package images

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"image"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/origo/origo/data/internal/codec"
	"github.com/origo/origo/internal/fault"
)

const (
	maxKeptSide = 256 // images that share a size up to this keep it
	defaultSide = 64  // the others are brought to this

	// MaxSide limits the side of an item.
	MaxSide       = 4096
	maxRecords    = 1 << 24 // images in one IDX or npy file
	defaultMemory = 2 << 30
)

var errMixedSizes = errors.New("the images differ in size")

// usualRules are those for images that need no others.
var usualRules = codec.Pixels{OrientsAll: true}

// A renderer turns pictures into rasters of one size.
type renderer struct {
	size   image.Point
	rules  codec.Pixels
	exact  bool    // another size is errMixedSizes, rather than resized
	survey *survey // if set, sees every image file
}

func rendererOf(s codec.Schema) renderer {
	return renderer{size: image.Pt(s.Shape[1], s.Shape[0]), rules: s.Pixels}
}

func (r renderer) render(p picture) (raster, error) {
	if p.raw.pix != nil && p.raw.size == r.size {
		return p.raw, nil
	}
	img, err := r.decode(p)
	if err != nil {
		return raster{}, err
	}
	if r.exact && img.Bounds().Size() != r.size {
		return raster{}, errMixedSizes
	}
	return r.rasterOf(img), nil
}

func (r renderer) rasterOf(img image.Image) raster {
	resized := fit(img, r.size)
	r.survey.addTransparency(resized)
	return flatten(resized, 255-r.rules.Shade)
}

// A renderJob renders all pictures of a part.
type renderJob struct {
	renderer
	name     string
	pictures []picture
	channels int   // that memory is budgeted for
	memory   int64 // for pixels, above which image files are streamed
	opts     codec.Options
}

func newRenderJob(name string, pictures []picture, opts codec.Options) *renderJob {
	return &renderJob{
		name: name, pictures: pictures, channels: cmp.Or(pictures[0].raw.channels, 3),
		memory: cmp.Or(int64(opts.Memory), defaultMemory), opts: opts,
	}
}

// fit is run for a job that chooses its own size and rules. Only images that
// the usual rules would spoil are decoded again.
func (j *renderJob) fit(ctx context.Context) ([]picture, []raster, error) {
	j.rules = usualRules
	kept, rasters, err := j.fitSize(ctx)
	if err != nil {
		return nil, nil, err
	}
	j.rules = j.survey.rules()
	if j.rules == usualRules {
		return kept, rasters, nil
	}
	logRules(j.name, j.rules, j.opts)
	j.pictures = kept
	j.survey = nil
	return j.run(ctx)
}

// fitSize chooses the size, unless the options give one.
func (j *renderJob) fitSize(ctx context.Context) ([]picture, []raster, error) {
	// Headers do not give the upright size, so guess that all images are
	// like the first, and start again at the first that is not.
	if j.opts.ImageSize == 0 {
		j.size = j.firstSize()
		j.exact = max(j.size.X, j.size.Y) <= cmp.Or(j.opts.UsualImageSize, maxKeptSide)
	}
	if j.exact {
		j.survey = &survey{}
		kept, rasters, err := j.run(ctx)
		if !errors.Is(err, errMixedSizes) {
			return kept, rasters, err
		}
	}
	side := cmp.Or(j.opts.ImageSize, j.opts.UsualImageSize, defaultSide)
	j.renderer = renderer{size: image.Pt(side, side), rules: j.rules, survey: &survey{}}
	return j.run(ctx)
}

// firstSize is the size of the first readable picture.
func (j *renderJob) firstSize() image.Point {
	for _, p := range j.pictures {
		if img, err := j.decode(p); err == nil {
			return img.Bounds().Size()
		}
	}
	return image.Point{}
}

// run returns the pictures that were not skipped, at least one, with their rasters.
// Those have no pixels if the set is to be streamed.
func (j *renderJob) run(ctx context.Context) (kept []picture, rasters []raster, err error) {
	streams, err := j.streams()
	if err != nil {
		return nil, nil, err
	}
	rasters = make([]raster, len(j.pictures))
	errs := make([]error, len(j.pictures))
	isFatal := func(err error) bool { return err != nil && (j.opts.SkipBroken == nil || errors.Is(err, errMixedSizes)) }
	inParallel(len(j.pictures), func(i int) bool {
		rasters[i], errs[i] = j.render(j.pictures[i])
		if streams {
			j.pictures[i].key = maphash.Bytes(codec.KeySeed, rasters[i].pix)
			rasters[i].pix = nil
		}
		return !isFatal(errs[i]) && ctx.Err() == nil
	})
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	for _, err := range errs {
		if errors.Is(err, errMixedSizes) {
			return nil, nil, err
		}
		if isFatal(err) {
			return nil, nil, fault.Inputf("%w; %s leaves such files out", err, j.opts.Option("SkipBroken"))
		}
	}
	kept = make([]picture, 0, len(j.pictures))
	for i, p := range j.pictures {
		if errs[i] != nil {
			j.opts.SkipBroken(p.name(), errs[i])
			continue
		}
		rasters[len(kept)] = rasters[i]
		kept = append(kept, p)
	}
	if len(kept) == 0 {
		return nil, nil, fault.Inputf("%s: no image is readable", j.name)
	}
	return kept, rasters[:len(kept)], nil
}

// streams reports whether the pixels are too many to hold. Raw pictures are in
// memory already, so streaming them would save nothing.
func (j *renderJob) streams() (bool, error) {
	need := int64(len(j.pictures)) * int64(j.size.X*j.size.Y*j.channels)
	if slices.ContainsFunc(j.pictures, func(p picture) bool { return p.raw.pix == nil }) {
		return need > j.memory, nil
	}
	if need > codec.MaxSetBytes {
		return false, fault.Inputf("%s: %d images of %dx%d take %.1f GiB, over the limit of %d GiB; choose a smaller %s",
			j.name, len(j.pictures), j.size.X, j.size.Y, float64(need)/(1<<30), codec.MaxSetBytes>>30, j.opts.OptionSet("ImageSize", "N"))
	}
	return false, nil
}

// inParallel calls do(0) to do(n-1) until one returns false. Every earlier
// call still runs, so the first failure is the same on any number of threads.
func inParallel(n int, do func(i int) bool) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if !do(i) {
					next.Store(int64(n))
				}
			}
		})
	}
	workers.Wait()
}
