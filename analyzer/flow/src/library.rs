//! What the functions of ISO C and POSIX do with their arguments, where their prototypes do not say.

use std::sync::LazyLock;

use pathlens_ir::{Program, SymbolRef, is_among};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Reach;

/// Names, and a word for each of their first arguments:
///
/// - `-` is left to its type, and `x` is only a handle;
/// - `r`, `w` and `u` read, write and update one element, or as many as the arguments with the digits after them say;
/// - `R` and `U` read and update a whole object, and `k` updates one and keeps its address;
/// - a last `*` also reads what the pointers in that object lead to, and a last `!` updates that.
type Table = [(&'static str, &'static str)];

/// These touch nothing but their arguments.
const SELF_CONTAINED: &Table = &[
    ("printf fprintf dprintf puts fputs putchar putc fputc fflush perror syslog", ""),
    (
        "putc_unlocked putchar_unlocked fputc_unlocked fputs_unlocked warn warnx err errx error error_at_line",
        "",
    ),
    ("vprintf", "- U*"),
    ("vfprintf vdprintf vsyslog", "- - U*"),
    ("fwrite fwrite_unlocked", "r12"),
    ("write pwrite send", "- r2"),
    ("sendto", "- r2 - - R"),
    ("read pread recv readlink", "- w2"),
    ("recvfrom", "- w2 - - U"),
    ("fread fread_unlocked", "w12"),
    ("fgets getcwd gethostname getrandom getentropy strftime", "w1"),
    ("fgets_unlocked getlogin_r getdomainname", "w1"),
    ("strerror_r ttyname_r confstr", "- w2"),
    ("readlinkat", "- - w3"),
    ("inet_ntop", "- R w3"),
    ("getgroups", "- w0"),
    ("writev sendmsg", "- R*"),
    ("readv", "- R!"),
    ("recvmsg", "- U!"),
    ("poll ppoll", "u1"),
    ("epoll_wait epoll_pwait", "- w2"),
    ("pipe pipe2 mkstemp mkostemp mkdtemp", "U"),
    ("socketpair", "- - - U"),
    ("bind connect", "- R"),
    ("accept accept4 getsockname getpeername", "- U"),
    ("setsockopt", "- - - r4"),
    ("getsockopt", "- - - U"),
    ("stat lstat fstat clock_gettime clock_getres getrlimit getrusage tcgetattr statvfs fstatvfs", "- w"),
    ("gettimeofday time uname sigemptyset sigfillset times", "w"),
    ("gmtime_r localtime_r", "- w"),
    ("setvbuf setbuf setbuffer", "- k"),
    ("fmemopen", "k"),
    ("getline getdelim", "k!"),
    ("ioctl", "- - k!"),
    ("open_memstream", "k k"),
    ("pthread_setspecific", "- k"),
    ("munmap mprotect madvise msync", "R"),
    ("mlock munlock dlclose", "x"),
    ("memcpy memmove mempcpy", "w2 r2"),
    ("memset", "w2"),
    ("bzero explicit_bzero", "w1"),
    ("memcmp bcmp", "r2 r2"),
    ("memchr memrchr", "r2"),
    ("strcpy stpcpy strncpy strcat strncat strlcpy strlcat sprintf snprintf asprintf", "U"),
    ("vsprintf vasprintf", "U - U*"),
    ("mbstowcs", "U"),
    ("wcstombs", "- R"),
    ("vsnprintf", "U - - U*"),
    ("strlen strnlen strcmp strncmp strcasecmp strncasecmp strcoll strchr strrchr strchrnul strstr", ""),
    ("strcasestr strspn strcspn strpbrk strdup strndup atoi atol atoll atof sscanf scanf fscanf", ""),
    ("getchar getc fgetc getc_unlocked getchar_unlocked ungetc rand random srand srandom", ""),
    ("fopen fdopen freopen fclose fseek fseeko ftell ftello rewind fgetpos fsetpos feof ferror clearerr", ""),
    ("fileno tmpfile remove rename popen pclose setlinebuf closelog abort __builtin_trap", ""),
    ("open openat creat close lseek dup dup2 dup3 fsync fdatasync ftruncate truncate fcntl flock", ""),
    ("access faccessat unlink unlinkat link symlink mkdir mkdirat rmdir chdir fchdir chmod fchmod umask", ""),
    ("chown fchown isatty tcsetattr tcflush tcdrain cfmakeraw cfsetispeed cfsetospeed realpath mkfifo", ""),
    ("opendir fdopendir dirfd socket listen shutdown select pselect inet_pton", ""),
    ("inet_addr inet_aton getaddrinfo freeaddrinfo epoll_create epoll_create1 mmap sysconf getpagesize", ""),
    ("getpid getppid getuid geteuid getgid getegid setuid setgid setsid setrlimit alarm clock mktime", ""),
    ("difftime timegm sigaddset sigdelset sigismember fnmatch regcomp regfree strptime", ""),
    ("pthread_self pthread_equal pthread_mutex_init pthread_mutex_destroy pthread_cond_init", ""),
    ("pthread_cond_destroy pthread_rwlock_init pthread_rwlock_destroy pthread_attr_init sem_init", ""),
    ("pthread_attr_destroy pthread_mutexattr_init pthread_mutexattr_settype sem_destroy pthread_detach", ""),
    ("eventfd timerfd_create inotify_init inotify_init1 memfd_create shm_open posix_openpt", ""),
    ("canonicalize_file_name get_current_dir_name", ""),
    ("mtx_init mtx_destroy cnd_init cnd_destroy", ""),
];

/// These may also change the library's own variables, and what it has returned pointers to.
const STATEFUL: &Table = &[
    ("strerror strsignal gai_strerror gmtime localtime asctime ctime tzset setlocale localeconv tmpnam", ""),
    ("getenv secure_getenv setenv unsetenv readdir inet_ntoa gethostbyname getpwnam getpwuid getgrnam", ""),
    ("getgrgid getlogin ttyname dlerror nl_langinfo closedir rewinddir", ""),
    ("getopt getopt_long getopt_long_only", "- R* - R!"),
    ("putenv openlog", "k"),
];

/// Other threads and signal handlers get to run at these.
const SYNCHRONIZING: &Table = &[
    ("pthread_mutex_lock pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_unlock", ""),
    ("pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_rwlock_tryrdlock pthread_rwlock_trywrlock", ""),
    ("pthread_rwlock_unlock pthread_spin_lock pthread_spin_trylock pthread_spin_unlock pthread_once", ""),
    ("pthread_cond_wait pthread_cond_timedwait pthread_cond_signal pthread_cond_broadcast", ""),
    ("pthread_barrier_wait pthread_join sem_wait sem_trywait sem_timedwait sem_post sched_yield", ""),
    ("mtx_lock mtx_trylock mtx_timedlock mtx_unlock cnd_wait cnd_timedwait cnd_signal cnd_broadcast", ""),
    ("thrd_join thrd_sleep thrd_yield call_once sleep usleep nanosleep clock_nanosleep pause raise kill", ""),
    ("wait waitpid sigsuspend sigwait sigprocmask pthread_sigmask", ""),
];

/// The library's variables, each with the functions that use it without being given it.
const VARIABLES: &Table = &[
    ("stdin", "getchar getchar_unlocked scanf vscanf"),
    ("stdout", "printf vprintf puts putchar putchar_unlocked error error_at_line"),
    ("stderr", "perror warn warnx err errx error error_at_line getopt getopt_long getopt_long_only"),
    ("environ", "popen"),
    ("program_invocation_name", "error error_at_line"),
    ("program_invocation_short_name", "warn warnx err errx syslog vsyslog"),
    ("error_print_progname", "error error_at_line"),
];

/// Whether a function of the library uses a variable unasked. `None` for a variable that none does.
pub fn uses_variable(function: &str, variable: &str) -> Option<bool> {
    let (_, users) = VARIABLES.iter().find(|(name, _)| *name == variable)?;
    let function = function.trim_start_matches("__isoc99_").trim_start_matches("__isoc23_");
    Some(is_among(function, users))
}

/// Whether a function of the library may take away or replace the memory behind its first argument.
pub fn remaps(name: &str) -> bool {
    matches!(name, "munmap" | "mprotect" | "madvise")
}

/// Whether a stream may read or write the program's own memory.
pub fn has_memory_streams(program: &Program) -> bool {
    ["fmemopen", "open_memstream", "open_wmemstream"].iter().any(|name| program.find(name).is_some())
}

/// What the `errno` macro calls, in each C library.
pub const ERRNO_LOCATORS: [&str; 3] = ["__errno_location", "__error", "__errno"];

/// These return a stream or a descriptor that their caller has to close.
const OPENERS: &str = "\
    fopen tmpfile popen opendir fmemopen open_memstream open openat creat socket accept accept4 dup mkstemp mkostemp \
    epoll_create epoll_create1 eventfd timerfd_create inotify_init inotify_init1 memfd_create shm_open posix_openpt";
const CLOSERS: &str = "fclose pclose closedir close";
/// These take over a stream or a descriptor, or give it a reason to stay open.
const ADOPTERS: &str = "fdopen fdopendir freopen flock";
/// The first argument of these is a descriptor that has to be open. `fcntl` is how code asks whether one is.
const DESCRIPTOR_USERS: &str = "\
    close read pread readv write pwrite writev dprintf lseek fstat fstatvfs fsync fdatasync ftruncate fchmod fchown \
    fchdir flock ioctl dup dup2 dup3 fdopen fdopendir bind connect listen accept accept4 shutdown send sendto sendmsg \
    recv recvfrom recvmsg setsockopt getsockopt getsockname getpeername tcgetattr tcsetattr epoll_wait";

/// What a function of the library does with streams and descriptors.
#[derive(Clone, Copy, Debug)]
pub struct Handling {
    /// Whether its result has to be closed.
    pub opens: bool,
    /// Whether it closes its first argument.
    pub closes: bool,
    /// Whether its caller need no longer close what it is given.
    pub adopts: bool,
    /// Whether its first argument is a descriptor.
    pub takes_descriptor: bool,
}

/// `None` for a name that the table lacks.
pub fn handling(name: &str) -> Option<Handling> {
    static LISTS: LazyLock<[FxHashSet<&str>; 4]> = LazyLock::new(|| {
        [OPENERS, CLOSERS, ADOPTERS, DESCRIPTOR_USERS].map(|names| names.split(' ').collect())
    });
    entry(name)?;
    let [opens, closes, adopts, takes_descriptor] =
        LISTS.each_ref().map(|it| it.contains(name.trim_end_matches("64")));
    Some(Handling { opens, closes, adopts, takes_descriptor })
}

/// A program may have functions of its own with any other name, such as `send` or `index`.
const ISO_C: &str = "\
    memcpy memmove memset memcmp memchr strlen strcmp strncmp strcoll strcpy strncpy strcat strncat strchr strrchr \
    strstr strspn strcspn strpbrk strtok strdup strndup strerror wcslen malloc calloc realloc aligned_alloc free \
    abs labs llabs imaxabs div ldiv lldiv imaxdiv atoi atol atoll atof strtol strtoll strtoul strtoull strtoimax \
    strtoumax strtod strtof strtold qsort bsearch rand srand exit quick_exit abort getenv setjmp longjmp raise \
    isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper \
    printf fprintf sprintf snprintf vprintf vfprintf vsprintf vsnprintf scanf fscanf sscanf puts fputs putchar putc \
    fputc fwrite fread fflush perror getchar getc fgetc fgets ungetc fopen freopen fclose fseek ftell rewind fgetpos \
    fsetpos feof ferror clearerr remove rename tmpfile tmpnam setbuf setvbuf time clock mktime difftime gmtime \
    localtime asctime ctime strftime setlocale localeconv mbstowcs wcstombs thrd_create isnan isinf";

/// ISO C has each of these with `f` and with `l` too.
const ISO_MATH: &str = "\
    fabs sqrt cbrt copysign fmin fmax fdim fma floor ceil trunc round rint nearbyint lround llround lrint llrint \
    sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 expm1 log log2 log10 log1p logb \
    ilogb pow hypot fmod remainder frexp ldexp scalbn modf nextafter erf erfc tgamma lgamma nan";

/// Whether a declared function is the library's: ISO C or the compiler owns its name, or a system header declares it.
pub fn is_library_function(program: &Program, declaration: SymbolRef) -> bool {
    static OWNED: LazyLock<[FxHashSet<&str>; 2]> =
        LazyLock::new(|| [ISO_C, ISO_MATH].map(|names| names.split(' ').collect()));
    let symbol = program.symbol(declaration);
    let (name, file) = (&*symbol.name, program.unit(declaration).file(symbol.span.file));
    file.is_system
        || OWNED.iter().any(|names| names.contains(name))
        || name.strip_suffix(['f', 'l']).is_some_and(|stem| OWNED[1].contains(stem))
        || name.starts_with("__")
        || name == "_Exit"
        || file.text.get(symbol.span.start as usize..).is_some_and(|text| text.starts_with("__builtin_"))
}

/// How far a function of the library reaches, and the words for its arguments.
pub(crate) fn entry(name: &str) -> Option<(Reach, &'static str)> {
    static ENTRIES: LazyLock<FxHashMap<&str, (Reach, &str)>> = LazyLock::new(|| {
        let tables = [
            (SELF_CONTAINED, Reach::Arguments),
            (STATEFUL, Reach::Library),
            (SYNCHRONIZING, Reach::Everything),
        ];
        let rows = tables.into_iter().flat_map(|(table, reach)| table.iter().map(move |row| (row, reach)));
        rows.flat_map(|((names, words), reach)| names.split(' ').map(move |name| (name, (reach, *words))))
            .collect()
    });
    let name = name.trim_start_matches("__isoc99_").trim_start_matches("__isoc23_");
    ENTRIES.get(name).or_else(|| ENTRIES.get(name.strip_suffix("64")?)).copied()
}
