"""What only SPIR-V can ask of sub-groups and groups."""
import pytest
from conftest import rules_in
from modules import assembled, script

SCOPES = "%group = OpConstant %uint 2\n%sub_group = OpConstant %uint 3"


def test_module_fixes_the_size_and_the_number_of_sub_groups(clarify, tmp_path):
    module = assembled(
        tmp_path, capabilities="OpCapability Groups\nOpCapability SubgroupDispatch", constants=SCOPES,
        names="OpExecutionMode %k SubgroupSize 4\nOpExecutionMode %k SubgroupsPerWorkgroup 3",
        body="%a = OpGroupIAdd %uint %sub_group Reduce %one\n%b = OpGroupIAdd %uint %group Reduce %one\n"
             "%value = OpIMul %uint %a %b")
    done = clarify.python(script(module, """
        query = cl.kernel_sub_group_info.COMPILE_NUM_SUB_GROUPS
        print(cl.Kernel(built(program), "k").get_sub_group_info(queue.device, query), run(program, items=24, cells=1))
        run(program, items=16, local=16)
    """))
    assert done.stdout == "3 [48]\n" and rules_in(done) == ["group-differs-from-required"], done.stderr
    assert "groups of 3 sub-groups, but those of the launch have 4" in done.stderr and "row of 12" in done.stderr


def test_broadcast_takes_a_bool_and_an_id_of_32_bits(clarify, tmp_path):
    module = assembled(
        tmp_path, capabilities="OpCapability Groups", constants=SCOPES + "\n%true = OpConstantTrue %bool",
        body="%b = OpGroupBroadcast %bool %group %true %one\n%value = OpSelect %uint %b %sub_group %one")
    done = clarify.python(script(module, "print(run(built(program), items=4, local=4, cells=1))"), "check")
    assert (done.stdout, done.stderr) == ("[3]\n", "")


@pytest.mark.parametrize("operation, scope, result", [
    ("IMul", "group", 3 ** 20), ("IMul", "sub_group", 3 ** 4), ("BitwiseXor", "group", 0), ("BitwiseAnd", "group", 3)])
def test_uniform_arithmetic(clarify, tmp_path, operation, scope, result):
    """The last work-item stores last, and its sub-group has four."""
    module = assembled(
        tmp_path, constants=SCOPES, body=f"%value = OpGroup{operation}KHR %uint %{scope} Reduce %sub_group",
        capabilities='OpCapability GroupUniformArithmeticKHR\nOpExtension "SPV_KHR_uniform_group_instructions"')
    done = clarify.python(script(module, "print(run(built(program), items=20, local=20, cells=1))"))
    assert done.stdout == f"[{result}]\n", done.stderr
