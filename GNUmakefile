# Everything is built under $(BUILD). `make help` lists the targets.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
CLANG ?= clang
CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
# How far the analyzer follows the paths of one function. Its own default, 225000, takes 4 times as long.
TIDY_NODES ?= 45000
FUZZ_SECONDS ?= 180
# The other releases of Debian on which test-install builds.
RELEASES ?= trixie bullseye
JOBS ?= $(shell nproc)
INSTALL ?= install
# The man page is made from what evtop prints. A cross build names one that runs here.
RUN_EVTOP ?= $(BUILD)/evtop

prefix ?= /usr/local
bindir ?= $(prefix)/bin
includedir ?= $(prefix)/include
datadir ?= $(prefix)/share
mandir ?= $(datadir)/man
docdir ?= $(datadir)/doc/evtop
bashdir ?= $(datadir)/bash-completion/completions
zshdir ?= $(datadir)/zsh/site-functions

version = $(shell sed -n 's/^.define EVTOP_VERSION "\(.*\)"/\1/p' src/cli/settings.h)

libraries := libtracefs libtraceevent ncursesw json-c zlib libelf libdw $(if $(NO_BPF),,libbpf)
warnings := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wold-style-definition -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith \
	$(if $(WERROR),-Werror)
sanitizers ?= -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# Library headers are system headers: their warnings are not ours to mend.
library_cflags := $(patsubst -I%,-isystem %,$(filter -I%,\
	$(shell $(PKG_CONFIG) --cflags $(libraries) 2>/dev/null)))
library_cflags += $(foreach version,1.3 1.7,$(shell $(PKG_CONFIG) --atleast-version=$(version) \
	libtraceevent 2>/dev/null || echo -DTRACEEVENT_BEFORE_$(subst .,_,$(version))))
library_libs := $(shell $(PKG_CONFIG) --libs $(libraries) 2>/dev/null) -liberty -lm -ldl -lrt
language := -std=gnu11 -D_GNU_SOURCE -pthread -Isrc -Isrc/include -I. -I$(BUILD)/generated \
	$(library_cflags) -DBPF_OBJECTS='"$(BUILD)/generated"'
# One object serves x86-64 and arm64. The host's <asm/types.h> is all that it takes from outside.
bpf_language = -target bpf -mcpu=v3 -std=gnu11 -Isrc \
	-idirafter /usr/include/$(shell uname -m)-linux-gnu
compile = $(CC) $(language) $(warnings) $(CPPFLAGS) $(CFLAGS) -MMD -MP
link = $(CC) -pthread $(CFLAGS) $(if $(SANITIZE),$(sanitizers)) -Wl,--as-needed $(LDFLAGS)

need_bpf := $(filter-out %_absent.c %_config.c,\
	$(wildcard $(addprefix src/kernel/,engine/*.c engine/causes/*.c engine/reader/*.c engine/records/*.c \
	engine/split/*.c uprobe/*.c) \
	tests/unit/test_exits.c))
left_out := $(if $(NO_BPF),$(need_bpf),%/engine_absent.c)
sources := $(filter-out $(left_out),$(filter-out %.bpf.c,$(sort $(shell find src ui -name '*.c'))))
objects := $(sources:%.c=$(BUILD)/%.o)
bpf_objects := $(patsubst %,$(BUILD)/generated/%.bpf.o,engine reader split)
unit_objects := $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(left_out),$(wildcard tests/unit/*.c)))
examples := $(patsubst docs/examples/%.c,$(BUILD)/examples/%,$(wildcard docs/examples/*.c))
workloads := $(patsubst tests/workloads/%.c,$(BUILD)/workloads/%,$(wildcard tests/workloads/*.c))
cxx_workloads := $(patsubst tests/%.cc,$(BUILD)/%,$(wildcard tests/workloads/*.cc))
fixed_workloads := $(BUILD)/workloads/inside-fixed $(BUILD)/workloads/hot-fixed
bench_programs := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/bench/*.c))
fuzzers := $(patsubst tests/fuzz/%.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))
c_files = $(shell find src ui tests docs -name '*.[ch]' -o -name '*.cc')
scripts = .ci/run .ci/packages .ci/check-includes .ci/lint-languages .ci/pack-deb tests/run \
	tests/debian-archive \
	$(shell find src tests docs -name '*.sh' -o -name '*.bash' -o -name '*.bats')

build_sets := build $(if $(NO_BPF),,bpf)
say = $(if $(V),,@printf '  %-6s %s\n' $(1) $(2);)
submake = $(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(JOBS))

.PHONY: all demo install uninstall man dist deb reference format clean help have-packages
.PHONY: test test-sanitized test-threads test-stress test-guests test-install
.PHONY: suite-programs test-programs fuzz fuzzers bench lint tidy
.DELETE_ON_ERROR:

all: $(BUILD)/evtop $(examples) ## build evtop; installs nothing, and names what is missing

demo: ## install what is missing, build, and open the live view on the demo program
	@.ci/packages install $(build_sets)
	+@$(submake) all
	$(BUILD)/evtop --why --in region -I 500 -- $(BUILD)/examples/demo

test: ## install what is missing, build, and run the unit, system and screen tests; TESTS picks
	@.ci/packages install $(build_sets) test
	+@$(submake) suite-programs
	@tests/run $(BUILD)

test-sanitized: ## run the same tests under ASan and UBSan
test-threads: ## run the same tests under ThreadSanitizer
test-threads: sanitizers = -fsanitize=thread
test-sanitized test-threads: test-%:
	@.ci/packages install $(build_sets) test
	+@$(submake) suite-programs
	+@$(submake) BUILD=$(BUILD)/$* SANITIZE=1 sanitizers='$(sanitizers)' \
		$(BUILD)/$*/evtop $(BUILD)/$*/unit
	@tests/run $(BUILD) $(BUILD)/$*

test-stress: ## run the large tests and a soak of ten minutes, or of SOAK seconds
	@.ci/packages install $(build_sets) test
	+@$(submake) test-programs
	@SLOW=1 tests/run $(BUILD)
	@BUILD=$(BUILD) bats --tap --timing --print-output-on-failure tests/stress </dev/null

fuzz: ## run each libFuzzer target for FUZZ_SECONDS; ONLY=NAME picks one
	@.ci/packages install $(build_sets) test fuzz
	+@$(submake) test-programs
	+@$(submake) BUILD=$(BUILD)/fuzz CC=$(CLANG) SANITIZE=1 \
		sanitizers='$(sanitizers) -fsanitize=fuzzer-no-link' fuzzers
	@tests/fuzz/run.sh $(BUILD) $(FUZZ_SECONDS) $(ONLY)

fuzzers: $(fuzzers)

test-guests: ## run the tests under QEMU on other kernels; GUESTS, TESTS and FILTER pick
	@.ci/packages install $(build_sets) guests
	@tests/guest/run.sh $(BUILD)

test-install: ## build with other compilers and flags, and try the tarball, package and install; TESTS picks
	@.ci/packages install build bpf test install deb test-install $(if $(FRESH)$(RELEASES),fresh)
	@JOBS=$(JOBS) RELEASES='$(RELEASES)' bats --tap --timing --print-output-on-failure \
		$(or $(TESTS),tests/install)

suite-programs: all $(BUILD)/unit $(BUILD)/reference $(workloads) $(cxx_workloads) $(fixed_workloads)
test-programs: suite-programs $(bench_programs)

bench: ## measure evtop beside its peers, as root; ONLY=PATTERN picks by title
	@.ci/packages install $(build_sets) test bench
	+@$(submake) test-programs
	@tests/bench/run.sh $(BUILD) '$(ONLY)'

lint: ## check format, includes, scripts, Python, Rust, Go, compiler warnings and clang-tidy
	@.ci/packages check $(build_sets) test install lint
	$(call say,FORMAT,'*.[ch]')$(CLANG_FORMAT) --dry-run --Werror $(c_files)
	$(call say,LINT,'*.py *.rs *.go').ci/lint-languages $(BUILD)/lint/languages
	$(call say,LAYERS,'#include').ci/check-includes
	$(call say,SHELL,scripts)shellcheck -x $(scripts)
	+@$(submake) BUILD=$(BUILD)/lint WERROR=1 test-programs man tidy
	@# scdoc starts more paragraphs than it needs, whatever its input.
	$(call say,MANDOC,evtop.1)! mandoc -T lint -W warning $(BUILD)/lint/evtop.1 2>&1 | \
		grep -v 'skipping paragraph macro'

tidy: $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(c_files)))

reference: $(BUILD)/reference ## rewrite docs/software-events.md
	$(call say,GEN,docs/software-events.md)$< >$<.md
	@cp $<.md docs/software-events.md

format: ## reformat all C
	$(CLANG_FORMAT) -i $(c_files)

man: $(BUILD)/evtop.1 ## build the man page

# What is installed, and as what. Only the program is executable.
installed = $(BUILD)/evtop:'$(DESTDIR)$(bindir)/evtop' \
	src/include/evtop.h:'$(DESTDIR)$(includedir)/evtop.h' \
	$(foreach file,evtop.py evtop.rs evtop.go,src/include/$(file):'$(DESTDIR)$(datadir)/evtop/$(file)') \
	$(BUILD)/evtop.1:'$(DESTDIR)$(mandir)/man1/evtop.1' \
	src/cli/shell/evtop.bash:'$(DESTDIR)$(bashdir)/evtop' \
	src/cli/shell/_evtop:'$(DESTDIR)$(zshdir)/_evtop' \
	$(foreach file,$(wildcard docs/*.md docs/examples/*.*),\
		$(file):'$(DESTDIR)$(docdir)/$(file:docs/%=%)')

install: $(BUILD)/evtop man ## install under prefix, by default /usr/local; DESTDIR stages
	$(call say,COPY,'$(DESTDIR)$(prefix)')for pair in $(installed); do \
		case $$pair in $(BUILD)/evtop:*) mode=755 ;; *) mode=644 ;; esac; \
		$(INSTALL) -D -m $$mode "$${pair%%:*}" "$${pair#*:}" || exit; done

uninstall: ## remove what install put there
	$(call say,REMOVE,'$(DESTDIR)$(prefix)')for pair in $(installed); do \
		rm -f "$${pair#*:}" || exit; done
	@# Python leaves a compiled copy beside a module that it has imported.
	@for folder in '$(DESTDIR)$(datadir)/evtop' '$(DESTDIR)$(docdir)/examples'; do \
		rm -f "$$folder"/__pycache__/evtop.*.pyc; \
		rmdir "$$folder/__pycache__" "$$folder" 2>/dev/null; done; \
		rmdir '$(DESTDIR)$(docdir)' 2>/dev/null || true

# A clone leaves out what git does not track, and dates the files by its last commit.
dist_files = $(if $(wildcard .git),git ls-files -z,\
	find GNUmakefile README .ci .clang-* .gitignore docs src tests ui ! -type d -print0)
dist_time = $(or $(SOURCE_DATE_EPOCH),$(shell $(if $(wildcard .git),git log -1 --format=%ct,\
	stat -c %Y GNUmakefile)))

dist: ## make build/evtop-VERSION.tar.gz
	@mkdir -p $(BUILD)
	@$(dist_files) >$(BUILD)/dist.list
	$(call say,TAR,$(BUILD)/evtop-$(version).tar.gz)LC_ALL=C sort -zu $(BUILD)/dist.list | \
		tar -c -I 'gzip -9n' -f $(BUILD)/evtop-$(version).tar.gz --mtime=@$(dist_time) \
		--owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX \
		--transform='s,^,evtop-$(version)/,S' --null -T -

debian_flags = $(shell DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --export=cmdline)

deb: ## make build/evtop_VERSION_ARCH.deb, with Debian's compiler flags
	@.ci/packages check $(build_sets) install deb
	@rm -rf $(BUILD)/deb/debian
	+@$(submake) BUILD=$(BUILD)/deb $(debian_flags) DESTDIR=$(BUILD)/deb/debian/evtop prefix=/usr \
		zshdir=/usr/share/zsh/vendor-completions install
	@NO_BPF='$(NO_BPF)' .ci/pack-deb $(BUILD)/deb $(version) $(BUILD)

clean: ## remove all that was built
	rm -rf $(BUILD)

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1|\2/p' GNUmakefile | \
		awk -F'|' '{ printf "  make %-14s %s\n", $$1, $$2 }'
	@echo '  V=1 shows commands. NO_BPF=1 leaves out what needs BPF.'
	@echo '  CC, CFLAGS, CPPFLAGS, LDFLAGS, BUILD, prefix and DESTDIR are honoured.'

have-packages:
	@CC='$(CC)' CLANG='$(CLANG)' PKG_CONFIG='$(PKG_CONFIG)' .ci/packages check $(build_sets)

# $(BUILD)/NAME.stamp holds $(NAME_stamp), and is rewritten when that changes. What depends on it
# is therefore never a mix of two compilers, two sets of flags, or builds with and without BPF.
compile_stamp := $(strip $(CC) $(CLANG) $(CPPFLAGS) $(CFLAGS) $(if $(SANITIZE),$(sanitizers)))
link_stamp := $(strip $(link) $(LDLIBS) $(sort $(left_out)))
man_stamp := $(docdir)
differ = $(subst x$(1),,x$(2))$(subst x$(2),,x$(1))
stamps := $(patsubst %,$(BUILD)/%.stamp,compile link man)
.PHONY: $(foreach stamp,$(stamps),\
	$(if $(call differ,$(file <$(stamp)),$($(stamp:$(BUILD)/%.stamp=%_stamp))),$(stamp)))

$(stamps): $(BUILD)/%.stamp: | have-packages
	@mkdir -p $(@D)
	@rm -f $@ && printf '%s\n' '$(subst ','\'',$($*_stamp))' >$@

programs := $(examples) $(workloads) $(cxx_workloads) $(bench_programs)
$(objects) $(unit_objects) $(programs) $(BUILD)/docs/reference.o \
	$(BUILD)/generated/syscall_names.h $(bpf_objects): $(BUILD)/compile.stamp
$(BUILD)/evtop $(BUILD)/unit $(programs): $(BUILD)/link.stamp

$(BUILD)/evtop.1: docs/man/evtop.1.scd docs/man/compose.sh $(BUILD)/evtop $(BUILD)/man.stamp
	@.ci/packages check install
	@rm -f $@ $@.scd
	$(call say,MAN,$@)docs/man/compose.sh '$(docdir)' $(RUN_EVTOP) >$@.scd && scdoc <$@.scd >$@

$(BUILD)/evtop: $(objects)
	$(call say,LINK,$@)$(link) -o $@ $(filter %.o,$^) $(library_libs) $(LDLIBS)

$(BUILD)/unit: $(unit_objects) $(filter-out $(BUILD)/src/cli/main.o,$(objects))
	$(call say,LINK,$@)$(link) -o $@ $(filter %.o,$^) $(library_libs) \
		$(shell $(PKG_CONFIG) --libs check)

# Check's macros are slow to optimise, and the code under test is in other objects.
$(unit_objects): private override CFLAGS += -Og

$(BUILD)/reference: $(BUILD)/docs/reference.o $(filter-out $(BUILD)/src/cli/main.o,$(objects))
	$(call say,LINK,$@)$(link) -o $@ $^ $(library_libs) $(LDLIBS)

-include $(BUILD)/docs/reference.d

$(fuzzers): $(BUILD)/%: $(BUILD)/tests/fuzz/%.o $(filter-out $(BUILD)/src/cli/main.o,$(objects))
	$(call say,LINK,$@)$(link) -fsanitize=fuzzer -o $@ $^ $(library_libs)

$(BUILD)/%.o: %.c | have-packages
	@mkdir -p $(@D)
	$(call say,CC,$<)$(compile) $(if $(SANITIZE),$(sanitizers)) -c -o $@ $<

# The target's own header names the system calls. Two of its macros are bounds, not calls.
$(BUILD)/generated/syscall_names.h: GNUmakefile | have-packages
	@mkdir -p $(@D)
	$(call say,GEN,$@)echo '#include <asm/unistd.h>' | $(CC) $(CPPFLAGS) $(CFLAGS) -dM -E - | \
		sed -n -e '/__NR_syscalls /d' -e '/__NR_arch_specific_syscall /d' \
		-e 's/^#define __NR_\([a-z0-9_]*\) .*/{ __NR_\1, "\1" },/p' | LC_ALL=C sort >$@
	@test -s $@

$(BUILD)/src/kernel/resolve/syscalls.o $(BUILD)/src/kernel/resolve/syscalls.tidy: $(BUILD)/generated/syscall_names.h

meanings := $(sort $(wildcard src/event/meanings/*.txt))
meaning_tables := $(patsubst %,$(BUILD)/generated/meaning_%.h,common details lines)
$(meaning_tables): $(BUILD)/generated/meaning_%.h: src/event/meanings/table.awk $(meanings)
	@mkdir -p $(@D)
	$(call say,GEN,$@)LC_ALL=C awk -v part=$* -f $^ >$@$(if $(filter lines,$*), && LC_ALL=C sort -o $@ $@)

$(BUILD)/src/event/meaning.o $(BUILD)/src/event/meaning.tidy: $(meaning_tables)

# -g is not optional: it makes the BTF by which the object is fitted to the running kernel.
$(bpf_objects): $(BUILD)/generated/%.o: src/kernel/engine/bpf/%.c src/kernel/uprobe/roles.h \
		src/kernel/split/split_call.h src/kernel/split/split_field.h \
		$(wildcard $(addprefix src/kernel/engine/bpf/,*.h */*.h)) | have-packages
	@mkdir -p $(@D)
	$(call say,BPF,$@)$(CLANG) $(bpf_language) -Wall -Wextra $(if $(WERROR),-Werror) -O2 -g \
		-fdebug-compilation-dir=. -c -o $@ $<

$(BUILD)/src/kernel/engine/engine_load.o: $(bpf_objects)
# Link-time optimisation would part the assembly in these from the code that uses it.
$(patsubst %,$(BUILD)/src/kernel/engine/engine_%.o,load functions): private override CFLAGS += -fno-lto
$(BUILD)/src/prove/program.o: $(addprefix src/prove/,workload.h workload.c memory.c scheduling.c program_main.c.in)
$(BUILD)/src/prove/program.o: private override CFLAGS += -fno-lto
$(BUILD)/src/kernel/engine/bpf/%.tidy: language = $(bpf_language)

# Programs to be measured bind their symbols at start, so that no window holds a lazy binding.
define program
@mkdir -p $(@D)
$(call say,CC,$<)$(compile) -Wl,-z,now $(LDFLAGS) -o $@ $<
endef

$(BUILD)/examples/%: docs/examples/%.c | have-packages
	$(program)

$(workloads) $(bench_programs): $(BUILD)/%: tests/%.c | have-packages
	$(program)

# The C compiler's driver does it, so that a cross build needs no second setting.
$(cxx_workloads): $(BUILD)/%: tests/%.cc | have-packages
	@mkdir -p $(@D)
	$(call say,CXX,$<)$(CC) -pthread -Wall -Wextra $(if $(WERROR),-Werror) $(CPPFLAGS) $(CFLAGS) \
		-Wl,-z,now $(LDFLAGS) -o $@ $< -lstdc++

$(BUILD)/workloads/stacks: private override CFLAGS += -O2 -fomit-frame-pointer \
	-fno-optimize-sibling-calls -fasynchronous-unwind-tables
$(BUILD)/workloads/stacks: private override LDFLAGS += -Wl,-z,lazy
$(BUILD)/workloads/signed: private override CFLAGS += -O2 -fno-optimize-sibling-calls \
	$(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),-mbranch-protection=standard)

# At a fixed address, a function's place in the file differs from its symbol's value.
$(fixed_workloads): private override LDFLAGS += -no-pie
$(fixed_workloads): $(BUILD)/workloads/%-fixed: tests/workloads/%.c $(BUILD)/workloads/%
	$(program)

$(BUILD)/%.tidy: %.c .clang-tidy $(filter %.h,$(c_files))
	@mkdir -p $(@D)
	$(call say,TIDY,$<)$(CLANG_TIDY) --quiet $< -- $(language) \
		-Xclang -analyzer-config -Xclang max-nodes=$(TIDY_NODES) 2>$@.log || { cat $@.log; exit 1; }
	@touch $@

-include $(objects:.o=.d) $(unit_objects:.o=.d) $(examples:=.d) $(workloads:=.d) \
	$(bench_programs:=.d)
