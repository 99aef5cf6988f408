//! Each command in `docs/recipes.md` runs, and compares cases.

use passproof_conformance::cli::passproof;
use passproof_record::CommandLine;

#[test]
fn every_recipe_compares_cases() {
    let page = include_str!("../../../docs/recipes.md").replace("\\\n", "");
    let recipes = Vec::from_iter(page.lines().filter_map(|line| line.strip_prefix("passproof ")));
    assert!(recipes.len() >= 10);
    for recipe in recipes {
        let short = recipe.replace("--time 10m", "--cases 32 --size 20 --no-reduce --jobs 1 --tool-timeout 60s");
        let ran = passproof(short.parse::<CommandLine>().unwrap().words());
        assert!(ran.json["compared"].as_u64().unwrap() >= 4, "{recipe}: {}", ran.json);
    }
}
