use std::collections::HashSet;

use passproof_passes::Pass;

use crate::assert_valid;

#[test]
fn each_template_shows_its_rewrite() {
    let mut names = HashSet::new();
    for &pass in Pass::ALL {
        for template in pass.templates() {
            let name = format!("{pass}: {}: {}", template.rewrite, template.instance);
            assert_valid(&template.module);
            let mut after = template.module.clone();
            let outcome = pass.run(&mut after);
            assert_valid(&after);
            assert!(outcome.rewrites.iter().any(|fired| fired.0 == template.rewrite), "{name}: {outcome:?}");
            assert_eq!(pass.contract(&template.module, &after), Ok(()), "{name}");
            assert!(names.insert(name.clone()), "{name} is listed twice");
        }
    }
    assert!(names.len() >= 2000, "only {} templates", names.len());
}
