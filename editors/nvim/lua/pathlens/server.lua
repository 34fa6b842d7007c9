--- Requests to the server, and the shapes of its answers.
local M = {}

---@alias pathlens.Change 'new'|'invalid'|'removed'|'unknown'|'kept'

--- A path, or the one that shows a case.
---@class pathlens.Path
---@field id string
---@field change? pathlens.Change
---@field story string
---@field before? string
---@field condition string
---@field line? integer Where it ends.

---@class pathlens.Function
---@field name string
---@field range lsp.Range
---@field extent? lsp.Range
---@field status 'complete'|'bounded'|'unsupported'
---@field summary string
---@field conditions? string[]
---@field limits? string
---@field cases boolean Whether `paths` are cases.
---@field paths pathlens.Path[]
---@field removed pathlens.Path[]
---@field unresolved pathlens.Path[]
---@field faults { id: string, severity: string, story: string }[]
---@field witness? { id: string, story: string, range?: lsp.Range }
---@field differences { story: string, range?: lsp.Range }[] Those after the witness.
---@field marks { line: integer, change: pathlens.Change, shared: boolean }[]
---@field impossible lsp.Range[]

---@param message string
function M.warn(message)
  vim.notify('pathlens: ' .. message, vim.log.levels.WARN)
end

--- Neovim 0.12 gives JSON's null as `vim.NIL`, which counts as true.
---@param value any
---@return any
function M.without_nulls(value)
  if value == vim.NIL then
    return nil
  end
  for key, member in pairs(type(value) == 'table' and value or {}) do
    value[key] = M.without_nulls(member)
  end
  return value
end

---@return string
function M.program()
  local command = vim.lsp.config.pathlens.cmd
  return type(command) == 'table' and command[1] or 'pathlens'
end

---@param buffer integer
---@return vim.lsp.Client?
function M.client(buffer)
  return vim.lsp.get_clients({ name = 'pathlens', bufnr = buffer })[1]
end

--- Asks about a buffer for a view. Positions in the answer are those of the buffer's present text.
--- Of several requests with one method, only the last is answered.
---@param buffer integer
---@param method string
---@param params table
---@param on_answer fun(answer: any)
function M.ask(buffer, method, params, on_answer)
  local client = M.client(buffer)
  if not client then
    return
  end
  local key, tick = 'pathlens_request_' .. method:gsub('%W', '_'), vim.b[buffer].changedtick
  local number = (vim.b[buffer][key] or 0) + 1
  vim.b[buffer][key] = number
  params.textDocument = { uri = vim.uri_from_bufnr(buffer) }
  client:request(method --[[@as any]], params, function(failure, answer)
    if not vim.api.nvim_buf_is_loaded(buffer) or vim.b[buffer][key] ~= number or not M.client(buffer) then
      return
    elseif vim.b[buffer].changedtick ~= tick then
      M.ask(buffer, method, params, on_answer)
    else
      on_answer(not failure and M.without_nulls(answer) or nil)
    end
  end, buffer)
end

--- A request that the user made, who hears if it fails.
---@param buffer integer
---@param method string
---@param params table
---@param on_answer? fun(answer: any)
local function request(buffer, method, params, on_answer)
  local client = M.client(buffer)
  if not client then
    return M.warn('not attached to this buffer; see :checkhealth pathlens')
  end
  client:request(method --[[@as any]], params, function(failure, answer)
    if failure then
      M.warn(failure.message)
    elseif on_answer and vim.api.nvim_buf_is_loaded(buffer) then
      on_answer(M.without_nulls(answer))
    end
  end, buffer)
end

---@param buffer integer
---@param name string Without `pathlens.`.
---@param arguments any[]
function M.command(buffer, name, arguments)
  request(buffer, 'workspace/executeCommand', { command = 'pathlens.' .. name, arguments = arguments })
end

--- A command whose first argument is the buffer.
---@param buffer integer
---@param name string
---@param ... string
function M.command_on(buffer, name, ...)
  M.command(buffer, name, { vim.uri_from_bufnr(buffer), ... })
end

--- What there is so far, once that holds the function which is waited for.
---@param buffer integer
---@param awaited { function?: string, position?: lsp.Position }
---@param on_answer fun(functions: pathlens.Function[])
function M.functions(buffer, awaited, on_answer)
  local params = { textDocument = { uri = vim.uri_from_bufnr(buffer) }, brief = true }
  request(buffer, 'pathlens/paths', vim.tbl_extend('error', params, awaited), function(answer)
    on_answer(answer.functions)
  end)
end

--- Finds the function with a name or, with none, the one at the cursor.
---@param buffer integer
---@param name? string
---@param on_found fun(found: pathlens.Function)
function M.with_function(buffer, name, on_found)
  local line = vim.fn.line('.', vim.fn.bufwinid(buffer)) - 1
  local awaited = name and { ['function'] = name } or { position = { line = math.max(line, 0), character = 0 } }
  M.functions(buffer, awaited, function(functions)
    for _, found in ipairs(functions) do
      local extent = found.extent or found.range
      if found.name == name or (not name and extent.start.line <= line and line <= extent['end'].line) then
        return on_found(found)
      end
    end
    M.warn(name and ('there is no function `%s`'):format(name) or 'the cursor is in no saved function')
  end)
end

return M
