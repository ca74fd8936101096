#include <filesystem>
#include <fstream>
#include <sstream>

#include "fixture.hpp"

namespace {

namespace fs = std::filesystem;

constexpr const char* kStoreValue = "#include \"value.h\"\nkernel void k(global int* out) { *out = VALUE; }";

class Programs : public OpenClTest {
 protected:
  ~Programs() override { fs::remove_all(folder); }

  int resultOf(cl_program program) {
    cl_mem out = newBuffer(4);
    launch(kernelOf(program, out), {1});
    return read(out).front();
  }

  void writeHeader(const fs::path& subfolder, int value) const {
    fs::create_directories(folder / subfolder);
    std::ofstream(folder / subfolder / "value.h") << "#define VALUE " << value << '\n';
  }
  std::string include(const fs::path& subfolder) const { return " -I \"" + (folder / subfolder).string() + '"'; }

  cl_int load(const std::string& binary, cl_program& program) {
    const size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    cl_int code = CL_SUCCESS;
    program = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, &code);
    return code == CL_SUCCESS ? clBuildProgram(own(program), 0, nullptr, nullptr, nullptr, nullptr) : code;
  }

  int resultOf(const std::string& binary) {
    cl_program program = nullptr;
    OK(load(binary, program));
    return resultOf(program);
  }

  cl_program compile(const std::string& source) {
    cl_program program = newProgram(source);
    OK(clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
    return program;
  }

  cl_program link(const std::vector<cl_program>& inputs, const char* options = "") {
    return own(
        clLinkProgram(context, 0, nullptr, options, inputs.size(), inputs.data(), nullptr, nullptr, MustSucceed()));
  }

  const fs::path folder = fs::temp_directory_path() / ("clarify test " + std::to_string(getpid()));
};

TEST_F(Programs, OptionsAreReadAsClientsWriteThem) {
  const std::string source = "kernel void k(global int* out) { SET *out = TWICE(*out) + LETTER; }";
  EXPECT_EQ(resultOf(build(source, R"(-D TWICE(x)=(x)*2 -D "SET=*out = 4;" -DLETTER='A')")), 73);
}

TEST_F(Programs, IncompatiblePointersOnlyWarn) {
  cl_program program = build("kernel void k(global int* out) { global float* f = out; *f = 0; }");
  EXPECT_THAT(infoText(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG), HasSubstr("warning"));
}

TEST_F(Programs, CacheSeesAnEditedHeader) {
  for (const int value : {1, 2, 1}) {
    writeHeader("a b", value);
    EXPECT_EQ(resultOf(build(kStoreValue, include("a b"))), value);
  }
}

TEST_F(Programs, CacheSeesANewHeaderThatHidesAnother) {
  const std::string options = include("first") + include("second");
  writeHeader("second", 2);
  EXPECT_EQ(resultOf(build(kStoreValue, options)), 2);
  writeHeader("first", 1);
  EXPECT_EQ(resultOf(build(kStoreValue, options)), 1);
}

TEST_F(Programs, ObjectsLibrariesAndEmbeddedHeadersLink) {
  cl_program header = newProgram("int triple(int x);");
  const char* name = "dir/triple.h";
  cl_program user = newProgram("#include <dir/triple.h>\nkernel void k(global int* out) { *out = triple(5); }");
  OK(clCompileProgram(user, 0, nullptr, "", 1, &header, &name, nullptr, nullptr));
  cl_program library = link({compile("int triple(int x) { return 3 * x; }")}, "-create-library");
  EXPECT_EQ(resultOf(link({user, library})), 15);
}

TEST_F(Programs, BinaryOfAnotherCompilerIsRebuiltWithoutItsHeaders) {
  constexpr size_t kCompilerIdentityOffset = 56;
  writeHeader("gone", 8);
  std::string binary = binaryOf(build(kStoreValue, include("gone")));
  fs::remove_all(folder);
  EXPECT_EQ(resultOf(binary), 8);
  binary[kCompilerIdentityOffset] = '?';
  EXPECT_EQ(resultOf(binary), 8);
}

// Never replace this file: it stands for what users have stored.
TEST_F(Programs, BinaryOfFormat1StillLoads) {
  std::ostringstream binary;
  binary << std::ifstream(TEST_DATA "/program-format-1.bin").rdbuf();
  EXPECT_EQ(resultOf(binary.str()), 42);
}

TEST_F(Programs, DamagedBinaryIsRefusedWithTheReason) {
  const std::string binary = binaryOf(build("kernel void k() {}"));
  const auto flipped = [&](size_t at) { return std::string(binary).replace(at, 1, 1, static_cast<char>(~binary[at])); };
  for (const auto& [damaged, reason] :
       std::vector<std::pair<std::string, std::string>>{{flipped(0), "not made by Clarify"},
                                                        {flipped(8), "it has format"},
                                                        {flipped(200), "checksum"},
                                                        {binary.substr(0, 150), "cut short"}}) {
    cl_program program = nullptr;
    EXPECT_EQ(load(damaged, program), CL_INVALID_BINARY);
    EXPECT_THAT(takeReports(), HasSubstr(reason));
  }
}

TEST_F(Programs, ArgumentsAreDescribed) {
  cl_kernel kernel = kernelOf(build("kernel void k(global const float4* restrict xs) {}", "-cl-kernel-arg-info"));
  EXPECT_EQ(infoText(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_NAME), "xs");
  EXPECT_EQ(infoText(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "float4*");
  EXPECT_EQ(info<cl_bitfield>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
            CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
}

TEST_F(Programs, CloneKeepsItsOwnArguments) {
  cl_mem out = newBuffer(4);
  cl_kernel original = kernelOf(build("kernel void k(global int* out, int value) { *out = value; }"), out, 1);
  cl_kernel clone = own(clCloneKernel(original, MustSucceed()));
  const int other = 2;
  OK(clSetKernelArg(original, 1, sizeof other, &other));
  launch(clone, {1});
  EXPECT_THAT(read(out), ElementsAre(1));
}

}  // namespace
