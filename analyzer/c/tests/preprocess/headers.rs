//! Real headers, and the search for the user's own.

use std::fs;

use pathlens_c::Define;

use crate::support::{Fixture, check};

const STANDARD: &str = "assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal \
    stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar \
    wchar wctype";

const POSIX: &str = "aio arpa/inet dirent dlfcn fcntl fnmatch getopt glob grp iconv langinfo libgen net/if netdb \
    netinet/in netinet/tcp poll pthread pwd regex sched search semaphore spawn strings sys/ioctl sys/mman \
    sys/param sys/queue sys/resource sys/select sys/socket sys/stat sys/time sys/types sys/uio sys/un \
    sys/utsname sys/wait syslog termios unistd utime wordexp";

const USES: &str = "assert(x > 0 && s[0] != '\\n'); errno isdigit(c) INT64_C(1) PRIu64 UINT_MAX DBL_MAX NULL \
    offsetof(struct s, m) va_arg(list, int) isnan(x) sqrt(x) stdin EOF true\n";

fn includes(names: &str) -> String {
    names.split(' ').map(|name| format!("#include <{name}.h>\n")).collect()
}

#[test]
fn each_standard_header() {
    STANDARD.split(' ').for_each(|name| check(&(includes(name) + USES)));
}

#[test]
fn standard_and_posix_headers_under_each_dialect() {
    let mut fixture = Fixture::new(&(includes(STANDARD) + &includes(POSIX) + USES));
    fixture.check();
    for standard in ["c89", "gnu89", "c99", "gnu11", "c17", "c2x"] {
        fixture.options.standard = Some(standard.into());
        fixture.check();
    }
    fixture.options.standard = None;
    for define in ["_GNU_SOURCE", "__OPTIMIZE__", "_FORTIFY_SOURCE=2", "NDEBUG"] {
        fixture.options.defines.push(Define::Set(define.into()));
        fixture.check();
    }
}

#[test]
fn jsmn() {
    check("#include <jsmn.h>\n");
    check("#define JSMN_STRICT\n#define JSMN_PARENT_LINKS\n#include <jsmn.h>\n");
}

#[test]
fn stb_with_its_implementations() {
    let settings = "#define STBCC_GRID_COUNT_X_LOG2 4\n#define STBCC_GRID_COUNT_Y_LOG2 4\n\
        #define STBVOX_CONFIG_MODE 0\n#define STB_DEFINE\n#define STB_HBWANG_IMPLEMENTATION\n\
        #define STB_TEXTEDIT_K_PGUP 1\n#define STBTE_DRAW_TILE draw\n#define STBTE_DRAW_RECT draw\n";
    let headers: Vec<_> = fs::read_dir("/usr/include/stb").expect("libstb-dev is installed").collect();
    assert!(headers.len() > 10);
    for path in headers.into_iter().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        // Debian's `stb.h` holds only an `#error`.
        if name != "stb" {
            let switch = format!("#define {}_IMPLEMENTATION", name.to_uppercase());
            check(&format!("{settings}{switch}\n#include <stb/{name}.h>\n"));
        }
    }
}

#[test]
fn search_order_and_include_next() {
    let mut fixture = Fixture::new(
        r#"#include "a.h"
#include <a.h>
#include "sub/b.h"
#include <limits.h>
INT_MAX FORCED
//- a.h
nearby __INCLUDE_LEVEL__
#include_next "a.h"
//- quote/a.h
quote
#include_next <a.h>
//- one/a.h
one
#if __has_include_next(<a.h>)
#include_next <a.h>
#endif
//- system/a.h
system __FILE_NAME__ __BASE_FILE__
#if __has_include_next(<a.h>)
too far
#endif
//- sub/b.h
#include "c.h"
#include "../c.h"
//- sub/c.h
inner __FILE__
//- c.h
outer
//- forced.h
#define FORCED 1
first
"#,
    );
    fixture.options.quote_dirs = vec![fixture.path("quote")];
    fixture.options.include_dirs = vec!["/usr/include".into(), fixture.path("one"), fixture.path("one")];
    fixture.options.system_dirs = vec![fixture.path("system")];
    fixture.options.forced_includes = vec![fixture.path("forced.h")];
    fixture.check();
}

#[test]
fn computed_includes() {
    check(
        r#"#define STR(x) #x
#define NAME(x) STR(x.h)
#define ANGLED <stddef.h>
#include NAME(a)
#include ANGLED
#if __has_include(NAME(a)) && __has_include(ANGLED) && !__has_include(<no//such.h>) && __has_include("a.h")
found
#endif
//- a.h
a
"#,
    );
}

#[test]
fn guards_and_pragma_once() {
    let fixture = Fixture::new(
        r#"#include "once.h"
#include "./sub/../once.h"
#include "link.h"
#include "guard.h"
#include "guard.h"
#undef GUARD
#include "guard.h"
#include "tail.h"
#include "tail.h"
#include "else.h"
#include "else.h"
//- once.h
#pragma once
once
//- sub/empty.h
//- guard.h
/* comment */
#if !defined(GUARD)
#define GUARD
guard
#endif
//- tail.h
#ifndef TAIL
#define TAIL
#endif
tail
//- else.h
#ifndef ELSE
#define ELSE
#else
again
#endif
"#,
    );
    std::os::unix::fs::symlink(fixture.path("once.h"), fixture.path("link.h")).unwrap();
    fixture.check();
}

#[test]
fn a_header_may_include_the_main_file() {
    check(
        "#ifndef MAIN\n#define MAIN\n#include \"a.h\"\nmain\n#else\nagain\n#endif\n//- a.h\n#include \"main.c\"\na\n",
    );
}

#[test]
fn a_call_does_not_reach_past_the_end_of_a_header() {
    check("#define f(x) x\n#include \"a.h\"\n(1)\n//- a.h\nf");
}
