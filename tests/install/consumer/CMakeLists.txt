# A user's project. It takes dcl from the git repository in DCL_REPOSITORY, or else finds it.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(DCL_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(dcl GIT_REPOSITORY "${DCL_REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(dcl)
else()
  find_package(dcl 0.1 REQUIRED)
endif()

dcl_add_job(series series.dcl SET factor=7 n=5)
