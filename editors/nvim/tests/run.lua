--- The plugin against the real server: `nvim --clean --headless -l tests/run.lua /path/to/pathlens`.
local Editor = dofile(vim.fs.dirname(arg[0]) .. '/editor.lua')

local OPTIONS = { cmd = { vim.fs.abspath(arg[1]), 'lsp' }, settings = { timeout = 600 } }
local CLANGD = { name = 'clangd', cmd = { 'clangd' } }
local OWN_DIAGNOSTICS = [[return vim.tbl_filter(function(it) return it.source == 'pathlens' end, vim.diagnostic.get(0, ...))]]
local FEE = [[

int fee(int age) {
    if (age < 18) return 0;
    int price = 10;
    if (age == 65) price = 7;
    return price;
}]]

local function editing_fee()
  local editor = Editor.start({ ['fee.c'] = FEE })
  editor:lua([[require('pathlens').setup(...)]], OPTIONS)
  editor:type(':edit fee.c<CR>')
  editor:sees('3 paths')
  return editor
end

local function answer_picker_with(editor, text)
  editor:lua(
    [[
    local wanted = ...
    vim.ui.select = function(items, options, choose)
      choose(assert(vim.iter(items):find(function(item) return options.format_item(item):find(wanted, 1, true) end)))
    end
  ]],
    text
  )
end

--- Saves the tests, and runs them as their first comment says.
local function assert_tests_pass(editor, number, stem)
  editor:type(':wall<CR>')
  local folder = editor.folder .. '/tests'
  local command = vim.fn.readblob(('%s/test_%s.c'):format(folder, stem or 'fee')):match('cc [^\n]*')
  local run = vim.system({ 'sh', '-c', command }, { cwd = folder }):wait()
  assert(run.code == 0 and run.stdout:find(number .. ' passed, 0 failed'), run.stdout .. run.stderr)
end

local tests = {}

function tests.a_save_changes_the_lens_diagnostics_signs_and_quickfix_list()
  local editor = editing_fee()
  editor:type(':%s/= 7/= 8/<CR>:write<CR>')
  editor:sees('behavior differs · 3 paths · 1 invalid')
  editor:sees('fee(age = 65) returned 7, now returns 8')
  editor:sees('~     return price;')
  editor:type(':Pathlens changes<CR>')
  editor:sees('fee.c|5| behavior differs: fee(age = 65)')
  editor:sees('fee.c|6| invalid: fee(age = 65) returns 8; before, fee(age = 65) returned 7')
  editor:type('<C-w>p2Goif (age == 1) return 1;<Esc>:write<CR>')
  editor:sees('4 paths · 1 new')
  editor:sees('fee.c|3| new: fee(age = 1) returns 1')
  editor:loses('returned 7')
  -- Only the server's word can refresh this lens, since the text stays as it is.
  editor:type(':write<CR>')
  editor:loses('1 new')
  editor:sees('4 paths')
  return editor
end

function tests.a_chosen_path_shows_its_values_and_follows_saves()
  local editor = editing_fee()
  answer_picker_with(editor, 'returns 7')
  editor:type('2G:lua vim.lsp.codelens.run()<CR>')
  editor:sees('if (age == 65 ‹true›) price = 7; ‹price = 7›')
  editor:sees('▌     return price; ‹returns 7›')
  editor:type(':%s/= 7/= 8/<CR>')
  editor:lua([[vim.api.nvim_exec_autocmds('TextChanged', { buffer = 0 })]])
  editor:loses('‹')
  editor:type(':write<CR>')
  editor:sees('return price; ‹returns 8›')
  editor:type(':Pathlens clear<CR>')
  editor:loses('‹')
  editor:loses('▌')
  return editor
end

function tests.tests_from_the_tree_and_the_cursor_share_a_file_and_pass()
  local editor = editing_fee()
  local function awaits_tests(number)
    editor:await(number .. ' tests', function()
      local text = editor:lua([[return table.concat(vim.fn.getbufline(vim.fn.bufnr('test_fee.c'), 1, '$'))]])
      return select(2, text:gsub('PL_RUN%(test_', '')) == number
    end)
  end
  editor:type('3G:Pathlens tree<CR>')
  editor:sees('  ├ true → returns 7')
  editor:type('/age == 65<CR><Tab>')
  editor:sees('└ false → age == 65 ▸ 2 paths')
  editor:type('<Tab>j<CR>')
  editor:sees('▌chosen returns 7')
  editor:type('t')
  awaits_tests(1)
  editor:sees('fee(65), 7')
  -- The first test is still unsaved when the second is added.
  editor:type('q1<C-w>w:Pathlens clear<CR>')
  editor:loses('‹')
  editor:type('3G$:Pathlens test<CR>')
  awaits_tests(2)
  assert_tests_pass(editor, 2)
  editor:type(':Pathlens tests fee<CR>')
  awaits_tests(3)
  editor:type(':%s/= 7/= 8/<CR>:wall<CR>:Pathlens update<CR>')
  editor:await('the repair', function()
    return editor:lua([[return vim.fn.getbufvar('test_fee.c', '&modified')]]) == 1
  end)
  assert_tests_pass(editor, 3)
  return editor
end

function tests.it_works_through_lsp_enable_with_live_settings_and_completion()
  local editor = Editor.start({ ['fee.h'] = FEE })
  local config = { cmd = OPTIONS.cmd, init_options = { timeout = 600, maxPaths = 2 } }
  editor:lua([[vim.lsp.config('pathlens', ...) vim.lsp.enable('pathlens')]], config)
  editor:type(':edit fee.h<CR>')
  editor:sees('explore further')
  editor:type(':Pathlens further fee<CR>')
  editor:sees('3 paths')
  editor:lua([[require('pathlens').setup({ settings = { maxPaths = 1 } })]])
  editor:sees('1 case · bounded')
  for line, expected in pairs({ t = { 'test', 'tests', 'tree' }, ['baseline p'] = { 'previous', 'pin' } }) do
    assert(vim.deep_equal(editor:lua([[return vim.fn.getcompletion('Pathlens ' .. ..., 'cmdline')]], line), expected))
  end
  editor:type(':Pathlens tree nothing<CR>')
  editor:sees('there is no function `nothing`')
  editor:type(':Pathlens baseline pin<CR>')
  editor:await('the pin', function()
    return editor:lua([[return require('pathlens').status()]]):find('pin')
  end)
  editor:type(':checkhealth pathlens<CR>')
  editor:sees('OK running in')
  return editor
end

function tests.syntax_errors_are_left_to_clangd_while_it_is_attached()
  local editor = editing_fee()
  editor:type('Goint broken(void) { return 1 +; }<Esc>:write<CR>')
  local function awaits_errors(number)
    editor:await(number .. ' errors', function()
      return #editor:lua(OWN_DIAGNOSTICS, { severity = 1 }) == number
    end)
  end
  awaits_errors(1)
  local id = editor:lua([[return vim.lsp.start(...)]], CLANGD)
  awaits_errors(0)
  editor:lua([[vim.lsp.buf_detach_client(0, ...)]], id)
  awaits_errors(1)
  return editor
end

function tests.a_mini_file_is_highlighted_checked_as_typed_navigated_and_tested()
  local source = '\nfn base() -> int { return 7; }\nfn fee(age: int) -> int {\n'
    .. '    if age == 65 { return base(); }\n    return 10;\n}'
  local editor = Editor.start({ ['fee.mini'] = source })
  editor:lua([[vim.cmd.runtime('plugin/pathlens.lua') require('pathlens').setup(...)]], OPTIONS)
  editor:type(':edit fee.mini<CR>')
  editor:sees('2 paths')
  local group = editor:lua([[return vim.fn.synIDattr(vim.fn.synID(4, 5, 1), 'name')]])
  assert(group == 'miniConditional', group)
  editor:type('5Ggcc')
  editor:sees('// return 10;')
  editor:sees('it can get here without a result')
  editor:type('gcc:%s/10/11/<CR>:write<CR>')
  editor:sees('2 paths · 1 invalid')
  editor:type('4G0fb:lua vim.lsp.buf.definition()<CR>')
  editor:await('the definition', function()
    return vim.deep_equal(editor:lua([[return vim.api.nvim_win_get_cursor(0)]]), { 2, 3 })
  end)
  editor:type('5G$:Pathlens test<CR>')
  editor:sees('test "fee returns 11')
  editor:type(':write<CR>:lua vim.lsp.buf.document_symbol()<CR>')
  editor:sees('[Function] base')
  local run = vim.system({ OPTIONS.cmd[1], 'run', 'fee.mini' }, { cwd = editor.folder }):wait()
  assert(run.code == 0 and run.stdout:find('1 passed'), run.stdout .. run.stderr)
  return editor
end

function tests.a_proof_shows_its_condition_and_a_reloaded_buffer_is_analyzed()
  local source = 'extern int ticks;\nvoid poll_events(void);\nint f(void) { poll_events(); return ticks; }'
  local editor = Editor.start({ ['a.c'] = source })
  editor:lua([[require('pathlens').setup(...)]], OPTIONS)
  editor:type(':edit a.c<CR>')
  editor:sees('1 path')
  editor:type(':3s/poll_events(); return ticks/int t = ticks; poll_events(); return t/<CR>:write<CR>')
  editor:sees('same behavior, unless `poll_events()` changes `ticks`')
  editor:type('3G:Pathlens tree<CR>')
  editor:sees('same unless `poll_events()` changes `ticks`')
  vim.fn.writefile({ '', 'int f(int x) { return x > 9 ? 9 : x; }' }, editor.folder .. '/a.c')
  editor:type('q:checktime<CR>')
  editor:sees('2 paths')
  return editor
end

function tests.a_real_parser_keeps_its_feedback_beside_clangd()
  local source = '#define STB_C_LEXER_IMPLEMENTATION\n' .. vim.fn.readblob('/usr/include/stb/stb_c_lexer.h')
  local editor = Editor.start({ ['lexer.c'] = source })
  local options = { cmd = OPTIONS.cmd, settings = { timeout = 600, effort = 0.1, store = { editor.folder .. '/store' } } }
  local function sees_difference()
    editor:type('gg/^static int stb__clex_parse_string<CR>zz')
    editor:sees('behavior differs · ')
  end
  editor:lua([[require('pathlens').setup(...)]], options)
  editor:type(':edit lexer.c<CR>')
  editor:lua([[vim.lsp.start(...)]], CLANGD)
  editor:type('G?^void stb_c_lexer_get_location<CR>zz')
  editor:sees(' · bounded, ')

  editor:type("Ostatic int is_break(char c) { return c == 10 || c == 13; }<Esc>/if (\\*p == '<CR>Cif (is_break(*p)) {<Esc>:write<CR>")
  editor:sees('same behavior · ')
  local body = editor:screen():match('void stb_c_lexer_get_location.-loc%->line_offset')
  assert(not body:find('\n[+~H]'), body)

  editor:type(':%s/out+1 > outend/out+1 >= outend/<CR>:write<CR>')
  local line = editor:lua([[return vim.fn.line('.') - 1]])
  sees_difference()
  editor:sees('behavior differs: ')
  local found = editor:lua(OWN_DIAGNOSTICS, { lnum = line })
  assert(#found == 1 and vim.fn.strchars(found[1].message) <= 120, vim.inspect(found))
  editor:type(':Pathlens tree<CR>')
  editor:sees('↻ while (*p != delim)')
  local limits = assert(editor:screen():match('\nbounded: [^\n]*'))
  editor:type(':Pathlens further<CR>')
  editor:loses(limits)
  editor:type('q:Pathlens baseline pin<CR>')
  editor:loses('behavior differs')
  editor:type(':Pathlens baseline previous<CR>')
  sees_difference()

  editor:type(':bwipeout<CR>')
  assert(os.rename(editor.folder .. '/lexer.c', editor.folder .. '/scanner.c'))
  editor:type(':edit scanner.c<CR>')
  sees_difference()
  editor:lua([[vim.lsp.enable('pathlens', false)]])
  editor:await('the end of the server', function()
    return editor:lua([[return #vim.lsp.get_clients({ name = 'pathlens', _uninitialized = true })]]) == 0
  end)
  editor:type(':bwipeout<CR>')
  editor:lua([[vim.lsp.enable('pathlens')]])
  editor:type(':edit scanner.c<CR>')
  sees_difference()

  editor:type('/CLEX_shreq, p<CR>:Pathlens test<CR>')
  editor:sees('PL_RUN(test_stb_c_lexer_get_token_')
  editor:type(':wall<CR>:Pathlens test<CR>')
  editor:await('the reason', function()
    return (editor:screen() .. editor:lua([[return vim.fn.execute('messages')]])):find('its path already has the test')
  end)
  assert_tests_pass(editor, 1, 'scanner')
  return editor
end

function tests.a_missing_server_is_explained()
  local editor = Editor.start({ ['fee.c'] = FEE })
  editor:lua([[require('pathlens').setup({ cmd = { 'no-pathlens', 'lsp' } })]])
  editor:type(':edit fee.c<CR>')
  editor:sees('cannot find `no-pathlens`')
  editor:type(':checkhealth pathlens<CR>')
  editor:sees('cargo install')
  return editor
end

local failures = 0
for name, test in vim.spairs(tests) do
  local has_passed, failure = pcall(function()
    test():stop()
  end)
  io.write(has_passed and 'ok   ' or 'FAIL ', name, '\n', has_passed and '' or tostring(failure) .. '\n')
  failures = failures + (has_passed and 0 or 1)
end
vim.cmd.cquit({ count = math.min(failures, 1) })
