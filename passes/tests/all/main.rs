mod files;
mod generated;
mod lane_indices;
mod layouts;
mod names;
mod reach;

use passproof_formats::{Format, ReadOptions};
use passproof_ir::Module;

fn assert_valid(module: &Module) {
    if let Err(faults) = passproof_ir::validate(module) {
        panic!("{}\n{}", faults[0], passproof_formats::text(module));
    }
}

/// Reads LLVM IR, or the assembly of SPIR-V.
fn parse_as(format: Format, text: &str) -> Module {
    let source = if format == Format::Spirv { passproof_formats::assemble(text) } else { Ok(text.into()) };
    let module = source
        .and_then(|source| passproof_formats::read(&source, format, &ReadOptions::default()))
        .unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_valid(&module);
    module
}

fn parse(text: &str) -> Module {
    parse_as(Format::Llvm, text)
}
