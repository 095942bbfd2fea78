/* Sends a source file's requests to the default pools in place of libuv's pool.
 * Include it before <uv.h>, or give the compiler -include uvsched/redirect.h,
 * and link uvsched. A request that one such file starts may be cancelled only
 * by another such file, or by uvs_cancel_req().
 *
 * It only renames, and <uv.h> then declares the new names. So pointers to these
 * functions are redirected too, and as no other header is read here, the file's
 * own feature macros, such as _GNU_SOURCE, still take effect.
 *
 * Define UVSCHED_NO_REDIRECT to leave a file out of a project-wide -include. */
#if !defined(UVSCHED_REDIRECT_H) && !defined(UVSCHED_NO_REDIRECT)
#define UVSCHED_REDIRECT_H

#ifdef UV_H
#error "Include <uvsched/redirect.h> before <uv.h> and <uvsched.h>."
#endif

#define uv_queue_work uvs_redirect_queue_work
#define uv_getaddrinfo uvs_redirect_getaddrinfo
#define uv_getnameinfo uvs_redirect_getnameinfo
#define uv_random uvs_redirect_random
#define uv_cancel uvs_redirect_cancel
#define uv_library_shutdown uvs_redirect_library_shutdown

#define uv_fs_access uvs_redirect_fs_access
#define uv_fs_chmod uvs_redirect_fs_chmod
#define uv_fs_chown uvs_redirect_fs_chown
#define uv_fs_close uvs_redirect_fs_close
#define uv_fs_closedir uvs_redirect_fs_closedir
#define uv_fs_copyfile uvs_redirect_fs_copyfile
#define uv_fs_fchmod uvs_redirect_fs_fchmod
#define uv_fs_fchown uvs_redirect_fs_fchown
#define uv_fs_fdatasync uvs_redirect_fs_fdatasync
#define uv_fs_fstat uvs_redirect_fs_fstat
#define uv_fs_fsync uvs_redirect_fs_fsync
#define uv_fs_ftruncate uvs_redirect_fs_ftruncate
#define uv_fs_futime uvs_redirect_fs_futime
#define uv_fs_lchown uvs_redirect_fs_lchown
#define uv_fs_link uvs_redirect_fs_link
#define uv_fs_lstat uvs_redirect_fs_lstat
#define uv_fs_lutime uvs_redirect_fs_lutime
#define uv_fs_mkdir uvs_redirect_fs_mkdir
#define uv_fs_mkdtemp uvs_redirect_fs_mkdtemp
#define uv_fs_mkstemp uvs_redirect_fs_mkstemp
#define uv_fs_open uvs_redirect_fs_open
#define uv_fs_opendir uvs_redirect_fs_opendir
#define uv_fs_read uvs_redirect_fs_read
#define uv_fs_readdir uvs_redirect_fs_readdir
#define uv_fs_readlink uvs_redirect_fs_readlink
#define uv_fs_realpath uvs_redirect_fs_realpath
#define uv_fs_rename uvs_redirect_fs_rename
#define uv_fs_rmdir uvs_redirect_fs_rmdir
#define uv_fs_scandir uvs_redirect_fs_scandir
#define uv_fs_sendfile uvs_redirect_fs_sendfile
#define uv_fs_stat uvs_redirect_fs_stat
#define uv_fs_statfs uvs_redirect_fs_statfs
#define uv_fs_symlink uvs_redirect_fs_symlink
#define uv_fs_unlink uvs_redirect_fs_unlink
#define uv_fs_utime uvs_redirect_fs_utime
#define uv_fs_write uvs_redirect_fs_write

#endif
