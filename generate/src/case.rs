//! Whole modules, of one case or many.

use arbitrary::Unstructured;
use passproof_ir::{Dialect, Module, Symbol};

use crate::builder::{Builder, Label};
use crate::choices::Choices;
use crate::recipe::{Recipe, Target, draw_target};
use crate::{Features, Options, capabilities};

/// The seeds from one multiple of this to the next share a data layout, and so can share a module.
pub const BATCH: u64 = 64;

/// A larger case is split into programs of about this size, each with its own entry point.
const PROGRAM_SIZE: usize = 4000;

/// The module that a fuzzer's bytes stand for. Any bytes will do, and so will none.
pub fn module(input: &mut Unstructured, options: &Options) -> Module {
    Choices::with_input(input, |choose| {
        let mut module = empty_module(choose, options);
        add_case(&mut module, choose, options, 0);
        module
    })
}

/// The case of this seed, which is the same on every machine.
pub fn from_seed(seed: u64, options: &Options) -> Module {
    batch([seed], options)
}

/// One module with the case of each seed, as [`from_seed`] gives it. [`seed_of`] tells whose a name is.
///
/// The seeds are distinct, and lie between two neighbouring multiples of [`BATCH`].
pub fn batch(seeds: impl IntoIterator<Item = u64>, options: &Options) -> Module {
    let mut seeds = seeds.into_iter().peekable();
    let mut module = empty_module(&mut shared_choices(seeds.peek().copied().unwrap_or(0)), options);
    for seed in seeds {
        add_case(&mut module, &mut Choices::from_seed(seed), options, seed);
    }
    module
}

/// The seed of the case that a function, global or entry point of this name belongs to.
pub fn seed_of(name: &str) -> Option<u64> {
    name.split('.').nth(1)?.parse().ok()
}

/// A batch, or what a tool made of one, without the named functions and globals of all other cases.
pub fn case_in(batch: &Module, seed: u64) -> Module {
    let mut module = batch.clone();
    let is_other = |name: Symbol| seed_of(&batch.symbols[name]).is_some_and(|other| other != seed);
    for func in batch.funcs().filter(|&func| is_other(batch[func].name)) {
        module[func].removed = true;
    }
    for global in batch.globals().filter(|&global| is_other(batch[global].name)) {
        module[global].removed = true;
    }
    module
}

/// The features that the case of this seed may use. Disabling one leaves the others as they are, but for those that build
/// on it.
pub fn features_of(seed: u64, options: &Options) -> Features {
    let shared = draw_target(&mut shared_choices(seed), options).features;
    Recipe::draw(&mut Choices::from_seed(seed), options).features | shared
}

/// The decisions that the cases of a batch have in common.
fn shared_choices(seed: u64) -> Choices<'static> {
    Choices::from_seed(!(seed / BATCH))
}

fn empty_module(choose: &mut Choices, options: &Options) -> Module {
    let Target { layout, triple, features } = draw_target(choose, options);
    if options.dialect != Dialect::Spirv {
        let mut module = Module::new(Dialect::Llvm, layout);
        module.triple = triple.map_or(Symbol::NONE, |triple| module.symbols.intern(triple));
        return module;
    }
    let mut module = Module::new(Dialect::Spirv, layout);
    module.shader = capabilities::empty_shader();
    capabilities::declare(&mut module, features, options.stage);
    module
}

fn add_case(module: &mut Module, choose: &mut Choices, options: &Options, seed: u64) {
    let recipe = Recipe::draw(choose, options);
    if recipe.spirv {
        capabilities::declare(module, recipe.features, options.stage);
    }
    let programs = options.size.div_ceil(PROGRAM_SIZE).max(1);
    module.consts.reserve(options.size.min(PROGRAM_SIZE));
    for program in 0..programs {
        Builder::add_program(module, choose, recipe, Label::new(seed, program as u32), options.size / programs);
    }
}
