mod contracts;
mod files;
mod names;
mod templates;

use passproof_formats::{Format, ReadOptions};
use passproof_ir::Module;

fn assert_valid(module: &Module) {
    if let Err(faults) = passproof_ir::validate(module) {
        panic!("{}\n{}", faults[0], passproof_formats::text(module));
    }
}

fn parse(text: &str) -> Module {
    let module = passproof_formats::read(text.as_bytes(), Format::Llvm, &ReadOptions::default())
        .unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_valid(&module);
    module
}
