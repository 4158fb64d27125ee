# Short commands around CMake. Each first installs the packages that it needs and finds missing.
#
#   make           the libraries, the dagr command and the examples, in build/
#   make demo      the Cholesky example on the best device there is
#   make test      the tests
#   make bench     Dagr beside each installed peer (BENCH="--help" lists the options)
#   make install   into PREFIX
#   make sanitize  the tests under ASan with UBSan, and under TSan
#   make lint      clang-format, clang-tidy, ruff and mypy; `make format` fixes the first
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

# $(call cmake_build,FOLDER,OPTIONS)
cmake_build = cmake -S . -B $1 --log-level=WARNING $(if $(CI),-DDAGR_WERROR=ON) $2 >/dev/null && \
	cmake --build $1 --parallel $(JOBS)
# $(call run_tests,FOLDER,OPTIONS)
run_tests = $(call cmake_build,$1,-DDAGR_BUILD_TESTS=ON $2) && \
	ctest --test-dir $1 --output-on-failure --no-tests=error --timeout 600

.PHONY: all demo test bench install sanitize lint format clean

all:
	@scripts/setup.sh build tools examples
	@$(call cmake_build,$(BUILD))

demo: all
	$(BUILD)/examples/cholesky

test:
	@scripts/setup.sh build tools examples test
	@$(call run_tests,$(BUILD))

bench:
	@scripts/setup.sh build tools examples bench
	@$(call cmake_build,$(BUILD),-DDAGR_BUILD_BENCH=ON)
	python3 bench/run.py --build $(BUILD) $(BENCH)

install:
	@scripts/setup.sh build tools
	@$(call cmake_build,$(BUILD))
	cmake --install $(BUILD) --prefix $(PREFIX)
	@if [ "$$(id -u)" = 0 ] && [ -z "$(DESTDIR)" ]; then ldconfig; fi

sanitize:
	@scripts/setup.sh build tools examples test
	@$(call run_tests,$(BUILD)-asan,-DDAGR_SANITIZE=address$(comma)undefined)
	@$(call run_tests,$(BUILD)-tsan,-DDAGR_SANITIZE=thread)

lint:
	@scripts/setup.sh build tools examples test bench lint
	@scripts/lint.sh $(BUILD)-lint

format:
	@scripts/setup.sh lint
	git ls-files -z '*.[ch]' '*.[ch]pp' '*.cu' '*.cuh' | xargs -0 clang-format -i

clean:
	rm -rf $(BUILD) $(BUILD)-asan $(BUILD)-tsan $(BUILD)-lint

comma := ,
