//! Markdown, HTML, JUnit and JSON reports from passproof runs.
