# A user's project that needs uvsched-redis.
cmake_minimum_required(VERSION 3.20)
project(user LANGUAGES C)

find_package(uvsched 1.0 REQUIRED COMPONENTS redis)
add_executable(user main.c)
target_link_libraries(user PRIVATE uvsched::redis)
