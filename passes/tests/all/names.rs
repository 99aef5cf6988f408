use passproof_passes::{ParsePassError, Pass};

#[test]
fn names_read_back() {
    for &pass in Pass::ALL {
        assert_eq!(pass.to_string().parse(), Ok(pass));
    }
}

#[test]
fn a_wrong_name_is_answered_with_the_right_ones() {
    let message = "scalarize".parse::<Pass>().unwrap_err().to_string();
    assert!(Pass::ALL.iter().all(|pass| message.contains(pass.name())), "{message}");
    assert_eq!("ispc-scalarize=4".parse::<Pass>(), Err(ParsePassError::TakesNoLimit("ispc-scalarize")));
}
