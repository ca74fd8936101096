# Downloads the few sources that no distribution has in the version or the form that Clarify needs. They come from Debian's
# archive, and are checked against their hashes. FETCHCONTENT_SOURCE_DIR_<NAME> names an unpacked copy instead.
include(FetchContent)
set(CLARIFY_DEBIAN_MIRROR http://deb.debian.org/debian CACHE STRING "Where sources are downloaded from")

function(clarify_download_source name file sha256)
  # The folder does not exist, so the archive's own CMake files are not run.
  FetchContent_Declare(${name} URL ${CLARIFY_DEBIAN_MIRROR}/pool/main/s/${file} URL_HASH SHA256=${sha256}
                       DOWNLOAD_EXTRACT_TIMESTAMP ON SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  set(${name} ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()
