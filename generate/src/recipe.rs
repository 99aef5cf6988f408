//! Swarm testing: what each case draws before any code is made.

use std::sync::{Arc, LazyLock};

use passproof_ir::{DataLayout, Dialect};

use crate::choices::Choices;
use crate::features::all_of;
use crate::odds::{self, COMMON, FAVOUR, RARE, STAPLE, UNCOMMON};
use crate::{Features, Options, Profile, Stage, Triple};

const LLVM_ONLY: Features = all_of!(
    ODD_INTS WIDE_INTS WIDE_VECTORS EMPTY_ARRAYS DATA_LAYOUTS ALLOCA_COUNTS BYTE_OFFSETS POINTER_MERGES IRREDUCIBLE EXTERNAL_CALLS MASKED_REGIONS TARGET_INTRINSICS MIXED_FLOAT_FLAGS
);
const SPIRV_ONLY: Features =
    all_of!(SIGNED_TYPES MATRICES SPEC_CONSTANTS WORKGROUPS PADDED_STRIDES DEBUG_INFO).union(Features::OF_PIPELINES);
/// What LLVM IR gains with a triple.
const OF_KERNELS: Features =
    all_of!(WORKGROUPS SEVERAL_WORKGROUPS MESSAGE_PASSING LONG_ATOMICS SUBGROUPS TARGET_INTRINSICS);
/// These hold for a whole module, so the cases of a batch draw them together.
pub(crate) const SHARED: Features = all_of!(DATA_LAYOUTS VULKAN_MEMORY_MODEL);

/// A case that draws the first gains the others, without which it would seldom keep it.
const IMPLIED: [(Features, Features); 3] = [
    (Features::SUBGROUPS, all_of!(WORKGROUPS)),
    (Features::IMAGES, all_of!(FLOATS VECTORS)),
    (Features::RAY_QUERIES, all_of!(FLOATS VECTORS)),
];

/// Without the first, the others mean nothing. Each row comes before those of its dependents.
const DEPENDENTS: [(Features, Features); 19] = [
    (
        Features::FLOATS,
        all_of!(
            HALVES DOUBLES MATRICES NEGATIONS FAST_MATH PRECISE FLOAT_CHAINS FLOAT_ATOMICS IMAGES RAY_QUERIES
            DERIVATIVES INTERPOLATION SAMPLE_SHADING FRAG_DEPTH CLIP_DISTANCES
        ),
    ),
    (
        Features::VECTORS,
        all_of!(
            WIDE_VECTORS PACKED_LANES MATRICES SHUFFLES BROADCASTS DYNAMIC_LANES MASKED_REGIONS IMAGES RAY_QUERIES
            BALLOTS
        ),
    ),
    (Features::FAST_MATH, all_of!(MIXED_FLOAT_FLAGS)),
    (Features::ARRAYS, all_of!(EMPTY_ARRAYS)),
    (Features::INTRINSICS, all_of!(MASKED_REGIONS)),
    (Features::LONG_INTS, all_of!(LONG_ATOMICS)),
    (Features::ATOMICS, all_of!(LONG_ATOMICS FLOAT_ATOMICS MESSAGE_PASSING IMAGE_ATOMICS FRAGMENT_STORES)),
    (Features::BRANCHES, all_of!(MESSAGE_PASSING WATERFALLS DISCARD)),
    (Features::LOOPS, all_of!(WATERFALLS)),
    (Features::WORKGROUPS, all_of!(SEVERAL_WORKGROUPS MESSAGE_PASSING SUBGROUPS)),
    (
        Features::SUBGROUPS,
        all_of!(VOTES BALLOTS SUBGROUP_SHUFFLES RELATIVE_SHUFFLES ROTATIONS SCANS CLUSTERS SUBGROUP_TYPES),
    ),
    (Features::BALLOTS, all_of!(WATERFALLS)),
    (
        Features::IMAGES,
        all_of!(TEXTURES STORAGE_IMAGES INPUT_ATTACHMENTS IMAGE_QUERIES LINE_IMAGES CUBE_ARRAYS TEXEL_BUFFERS),
    ),
    (
        Features::TEXTURES,
        all_of!(SEPARATE_SAMPLERS DEPTH_COMPARISONS PROJECTIONS TEXEL_OFFSETS GATHERS MIN_LOD MULTISAMPLING),
    ),
    (Features::GATHERS, all_of!(GATHER_OFFSETS)),
    (Features::STORAGE_IMAGES, all_of!(EXTENDED_FORMATS UNKNOWN_FORMATS IMAGE_ATOMICS)),
    (Features::DESCRIPTOR_ARRAYS, all_of!(NON_UNIFORM UNSIZED_DESCRIPTOR_ARRAYS)),
    (Features::DERIVATIVES, all_of!(DERIVATIVE_CONTROL)),
    (Features::DISCARD, all_of!(DEMOTE TERMINATE)),
];

impl Features {
    /// What only a shader or kernel can have: it needs other invocations, or resources that a pipeline binds.
    pub const OF_PIPELINES: Features = all_of!(
        SEVERAL_WORKGROUPS MESSAGE_PASSING LONG_ATOMICS VULKAN_MEMORY_MODEL SUBGROUPS QUADS MAXIMAL_RECONVERGENCE
        TARGET_INTRINSICS IMAGES DESCRIPTOR_ARRAYS DEVICE_ADDRESSES RAY_QUERIES DERIVATIVES DISCARD INTERPOLATION
        SAMPLE_SHADING COMPONENTS AGGREGATE_VARYINGS BUILT_INS FRAG_DEPTH CLIP_DISTANCES FRAGMENT_STORES
    );

    /// Those of the set that have all that they build on.
    fn supported(mut self) -> Features {
        for (base, dependents) in DEPENDENTS {
            if !self.contains(base) {
                self -= dependents;
            }
        }
        self
    }
}

const X86_64: usize = 0;
const DXIL: usize = 1;
const SPIR: usize = 2;
const AMDGPU: usize = 6;
const LAYOUTS: [&str; 8] = [
    "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64",
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1",
    "",
    // DXIL with minimum precision, whose short scalars are padded.
    "e-m:e-p:32:32-i1:32-i8:8-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64",
    // Vectors that are aligned like their lanes.
    "e-p:32:32-i64:64-v32:16-v48:16-v64:32-v96:32-v128:32-v192:64-v256:64-n32",
    // AMDGPU, with short pointers to shared and private memory.
    "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-i64:64-v24:32-v48:64-v96:128-v192:256-n32:64-S32-A5-G1",
    "e-p:64:64:64:32-i64:32-f64:32-v128:64-n32",
];

/// Of every eight types drawn, how many are of each kind.
#[derive(Clone, Copy)]
pub(crate) struct Shares {
    pub floats: u8,
    pub vectors: u8,
    pub aggregates: u8,
}

/// How a profile differs from the general mix.
struct Leaning {
    /// In every case.
    always: Features,
    /// In most cases.
    often: Features,
    /// The least shares.
    shares: Shares,
    layout: usize,
}

impl Profile {
    fn leaning(self) -> Leaning {
        let leaning = |always, often, [floats, vectors, aggregates]: [u8; 3], layout| Leaning {
            always,
            often,
            shares: Shares { floats, vectors, aggregates },
            layout,
        };
        match self {
            Profile::General => leaning(all_of!(), all_of!(), [0, 0, 0], X86_64),
            Profile::DataScalarization => leaning(all_of!(VECTORS), all_of!(DYNAMIC_LANES), [0, 5, 0], DXIL),
            Profile::IspcScalarize => leaning(all_of!(VECTORS BROADCASTS), all_of!(WIDE_VECTORS), [0, 5, 0], X86_64),
            Profile::ZeroSizeArrays => leaning(all_of!(ARRAYS EMPTY_ARRAYS), all_of!(STRUCTS), [0, 0, 3], SPIR),
            Profile::Precise => leaning(all_of!(FLOATS FAST_MATH PRECISE), all_of!(ALIASING ESCAPES), [6, 0, 0], DXIL),
            Profile::ScalarReplacement => leaning(all_of!(LOCALS ARRAYS), all_of!(STRUCTS), [0, 0, 3], X86_64),
        }
    }
}

/// What a module is compiled for.
pub(crate) struct Target {
    pub layout: Arc<DataLayout>,
    /// Without one, LLVM's cost models and address space rules leave most code alone.
    pub triple: Option<&'static str>,
    /// Which of the [`SHARED`] features its cases have.
    pub features: Features,
}

fn parse(layout: &str) -> Arc<DataLayout> {
    Arc::new(DataLayout::parse(layout).expect("the listed layouts are valid"))
}

pub(crate) fn draw_target(choose: &mut Choices, options: &Options) -> Target {
    static LOGICAL: LazyLock<Arc<DataLayout>> = LazyLock::new(|| Arc::new(DataLayout::logical()));
    static PARSED: LazyLock<[Arc<DataLayout>; LAYOUTS.len()]> = LazyLock::new(|| LAYOUTS.map(parse));

    if options.dialect == Dialect::Spirv {
        let drawn = choose.features() & choose.features() & Features::VULKAN_MEMORY_MODEL;
        return Target { layout: LOGICAL.clone(), triple: None, features: drawn - options.disabled };
    }
    if let Some(triple) = options.triple {
        static OF_TRIPLES: LazyLock<[Arc<DataLayout>; Triple::ALL.len()]> =
            LazyLock::new(|| Triple::ALL.map(|triple| parse(triple.conventions().layout)));
        return Target {
            layout: OF_TRIPLES[triple as usize].clone(),
            triple: Some(triple.name()),
            features: Features::empty(),
        };
    }
    let usual = options.profile.leaning().layout;
    let may_vary = !options.disabled.contains(Features::DATA_LAYOUTS);
    let varied = !choose.chance(odds::USUAL_LAYOUT) && may_vary;
    let drawn = choose.below(LAYOUTS.len());
    let index = if varied { drawn } else { usual };
    let triple = match index {
        _ if !may_vary || options.profile != Profile::General => None,
        X86_64 => Some("x86_64-unknown-linux-gnu"),
        AMDGPU => Some("amdgcn-amd-amdhsa"),
        _ => None,
    };
    let features = if index == usual { Features::empty() } else { Features::DATA_LAYOUTS };
    Target { layout: PARSED[index].clone(), triple, features }
}

#[derive(Clone, Copy)]
pub(crate) struct Recipe {
    pub spirv: bool,
    pub stage: Stage,
    pub triple: Option<Triple>,
    pub features: Features,
    /// Rows that need one of these come up more often.
    pub favoured: Features,
    pub shares: Shares,
    /// Whether branches and indices may depend on float operations that can be rewritten.
    pub steers_by_floats: bool,
    /// Whether plain functions may use DirectX's resources, which mean nothing to most compilers.
    pub has_handles: bool,
}

impl Recipe {
    pub fn draw(choose: &mut Choices, options: &Options) -> Recipe {
        let spirv = options.dialect == Dialect::Spirv;
        let (leaning, stage) = (options.profile.leaning(), if spirv { options.stage } else { Stage::Compute });
        let [a, b, c] = [(); 3].map(|()| choose.features());
        let mut features = (a - UNCOMMON - RARE) | (a & b & UNCOMMON) | (a & b & c) | (b & COMMON) | (c & STAPLE);
        // The passes that have a profile care little for what makes a case slow to run.
        if options.profile != Profile::General && !choose.chance(odds::PIPELINE_FEATURES_IN_PROFILE) {
            features -= Features::OF_PIPELINES;
        }
        features |= leaning.always | stage.always() | ((a | b) & (leaning.often | stage.often()));
        let triple = if spirv { None } else { options.triple };
        if triple.is_some() {
            features |= Features::WORKGROUPS | ((a | b) & odds::USUAL_IN_KERNELS) | (a & Features::SUBGROUPS);
        }
        features -= stage.lacks()
            | match triple {
                _ if spirv => LLVM_ONLY,
                Some(triple) => (SPIRV_ONLY - OF_KERNELS) | triple.lacks(),
                None => SPIRV_ONLY,
            };
        for (drawn, needed) in IMPLIED {
            if features.contains(drawn) {
                features |= needed;
            }
        }
        features = (features - options.disabled - SHARED).supported();
        if stage != Stage::Fragment && !features.contains(Features::SUBGROUPS) {
            features -= all_of!(QUADS MAXIMAL_RECONVERGENCE);
        }
        let mut share = |least: u8, drawn: &[u8]| choose.pick(drawn).max(least);
        let shares = Shares {
            floats: share(leaning.shares.floats, &odds::FLOAT_SHARES),
            vectors: share(leaning.shares.vectors, &odds::VECTOR_SHARES),
            aggregates: share(leaning.shares.aggregates, &odds::AGGREGATE_SHARES),
        };
        let steers_by_floats = choose.chance(match options.profile {
            Profile::Precise => odds::PRECISE_STEERED_BY_FLOATS,
            _ if features.contains(Features::FLOAT_CHAINS) => odds::EVEN,
            _ => odds::STEERED_BY_FLOATS,
        });
        let mut favoured = leaning.always | leaning.often;
        // A case that dwells on a few things tries far more of their combinations.
        favoured |= choose.features() & choose.features() & choose.features() & choose.features();
        // Every row about vectors or floats needs these, so favouring them would single out nothing.
        favoured -= all_of!(VECTORS FLOATS);
        let has_handles = options.profile == Profile::Precise && triple.is_none();
        Recipe { spirv, stage, triple, features, favoured, shares, steers_by_floats, has_handles }
    }

    /// Gives each row its weight for one case. The first row is always kept.
    pub fn deck<F>(&self, choose: &mut Choices, rows: &'static [Row<F>]) -> Deck<F> {
        let mut deck = Deck { rows, cards: [0; _], len: 1 };
        for (index, row) in rows.iter().enumerate() {
            let drawn = choose.pick(&odds::WEIGHT_FACTORS);
            let allowed = self.features.contains(row.needs) & row.language.includes(self.spirv);
            let boost = FAVOUR * usize::from(self.favoured.intersects(row.needs));
            let copies = (drawn * usize::from(row.weight) + boost) * usize::from(allowed);
            // A fill of fixed length needs no branch. The next row writes over what this one does not keep.
            deck.cards[deck.len..][..MOST_COPIES].fill(index as u8);
            deck.len = (deck.len + copies).min(MOST_CARDS);
        }
        deck
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Both,
    Llvm,
    Spirv,
}

impl Language {
    pub fn includes(self, spirv: bool) -> bool {
        self != if spirv { Language::Llvm } else { Language::Spirv }
    }
}

/// One thing that the generator can do, and when.
pub(crate) struct Row<F> {
    /// At most 12. A larger one comes up more often.
    pub weight: u8,
    pub language: Language,
    pub needs: Features,
    pub form: F,
}

/// One byte picks a card.
const MOST_CARDS: usize = 256;
const MOST_COPIES: usize = 64;

/// The rows that a case uses, each as many times as its weight says.
pub(crate) struct Deck<F: 'static> {
    rows: &'static [Row<F>],
    cards: [u8; MOST_CARDS + MOST_COPIES],
    len: usize,
}

impl<F> Deck<F> {
    #[inline]
    pub fn draw(&self, choose: &mut Choices) -> &'static F {
        &self.rows[usize::from(choose.pick(&self.cards[..self.len]))].form
    }
}
