FROM gcr.io/oss-fuzz-base/base-builder-rust

# The image pins a nightly that can be older than our `rust-version`.
ENV RUSTUP_TOOLCHAIN=nightly
RUN rustup toolchain install nightly --profile minimal --component rust-src

COPY . $SRC/passproof
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/passproof
