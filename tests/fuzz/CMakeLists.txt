# Some parsers are taken by file, so that the sanitizer build needs none of the layers around them.
add_library(kstage_fuzz_targets STATIC targets.cc data_targets.cc language_targets.cc
            server_targets.cc wire_targets.cc)
if(KSTAGE_SANITIZE)
  target_sources(kstage_fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/src/kubelet/ip_address.cc
                 ${PROJECT_SOURCE_DIR}/src/controllers/pod_probe_marker/cri_messages.cc
                 ${PROJECT_SOURCE_DIR}/src/controllers/integration/api.cc
                 ${PROJECT_SOURCE_DIR}/src/controllers/integration/catalog.cc
                 ${PROJECT_SOURCE_DIR}/src/controllers/integration/endpoint.cc
                 ${PROJECT_SOURCE_DIR}/src/controllers/integration/routes.cc
                 ${PROJECT_SOURCE_DIR}/src/controllers/integration/schedule.cc
                 ${PROJECT_SOURCE_DIR}/src/controllers/integration/traits.cc
                 ${PROJECT_SOURCE_DIR}/src/endpoint/log_file.cc
                 ${PROJECT_SOURCE_DIR}/src/endpoint/log_reader.cc)
  kstage_embed(kstage_fuzz_targets IntegrationCatalog
               ${PROJECT_SOURCE_DIR}/src/controllers/integration/catalog.yaml)
  kstage_embed(kstage_fuzz_targets IntegrationTraits
               ${PROJECT_SOURCE_DIR}/src/controllers/integration/traits.yaml)
  target_link_libraries(kstage_fuzz_targets PRIVATE re2::re2)
else()
  target_link_libraries(kstage_fuzz_targets PRIVATE
                        kstage_endpoint kstage_integration kstage_pod_probe_marker)
endif()
target_link_libraries(kstage_fuzz_targets
  PUBLIC kstage_test_support
  PRIVATE kstage_apiserver kstage_cel kstage_gotemplate kstage_jq kstage_net kstage_patch)
kstage_compile_in_batches(kstage_fuzz_targets)

add_executable(replay_test replay_test.cc)
target_link_libraries(replay_test PRIVATE kstage_fuzz_targets GTest::gtest_main)
add_test(NAME replay COMMAND replay_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# Only Clang has libFuzzer. The usual build just compiles the entry points.
if(KSTAGE_SANITIZE)
  add_executable(fuzzer fuzzer.cc)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT fuzzer.cc)
endif()
target_link_libraries(fuzzer PRIVATE kstage_fuzz_targets)
