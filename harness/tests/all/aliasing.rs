//! A fuzzer gives each case few inputs, so a pointer argument must often point to a global that the function writes.

use passproof_check::compare::{CompareOptions, Comparer, Outcome};
use passproof_formats::{Format, read};

#[test]
fn a_load_that_passes_a_store_to_a_global_shows_on_few_inputs() {
    let (store, load) = ("store float %x, ptr @g", "%r = load float, ptr %p");
    let [before, after] = [[store, load], [load, store]].map(|[first, second]| {
        let text =
            format!("@g = global float 0.0\ndefine float @f(ptr %p, float %x) {{\n{first}\n{second}\nret float %r\n}}");
        read(text.as_bytes(), Format::Llvm, &Default::default()).unwrap()
    });
    let mut comparer = Comparer::new(CompareOptions { inputs: 32, search: false, ..CompareOptions::default() });
    let is_caught = |&seed: &u64| matches!(comparer.compare(&before, &after, seed)[0].outcome, Outcome::Differs(_));
    let caught = (0..200).filter(is_caught).count();
    assert!(caught >= 100, "only {caught} of 200 are caught");
}
