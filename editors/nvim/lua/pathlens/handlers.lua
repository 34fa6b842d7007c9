--- What the server sends without being asked.

---@param uri string
---@return integer?
local function attached_buffer(uri)
  local buffer = vim.uri_to_bufnr(uri)
  return vim.api.nvim_buf_is_loaded(buffer) and buffer or nil
end

--- The header beside a suite is generated into a hidden buffer, and nothing builds without it.
---@param suite integer
local function save_support_with(suite)
  local header = vim.fs.joinpath(vim.fs.dirname(vim.api.nvim_buf_get_name(suite)), 'pathlens.h')
  vim.api.nvim_create_autocmd('BufWritePost', {
    buffer = suite,
    once = true,
    callback = function()
      if vim.fn.bufloaded(header) == 1 then
        vim.api.nvim_buf_call(vim.fn.bufadd(header), function()
          vim.cmd('silent update')
        end)
      end
    end,
  })
end

---@type table<string, lsp.Handler>
return {
  ['workspace/codeLens/refresh'] = function(_, _, context)
    local client = vim.lsp.get_client_by_id(context.client_id)
    for buffer in pairs(client and client.attached_buffers or {}) do
      require('pathlens.buffers').refresh(buffer)
    end
    return vim.NIL
  end,

  -- `pathlens/chosen` tells the same, and of which buffer.
  ['workspace/inlayHint/refresh'] = function()
    return vim.NIL
  end,

  ['pathlens/chosen'] = function(_, chosen)
    local buffer = attached_buffer(chosen.uri)
    if buffer then
      require('pathlens.choice').show(buffer, require('pathlens.server').without_nulls(chosen))
      -- A case is shown by the chosen path.
      require('pathlens.buffers').refresh(buffer)
    end
  end,

  ['pathlens/status'] = function(_, status)
    local buffer = attached_buffer(status.uri)
    if buffer then
      vim.b[buffer].pathlens_baseline = status.label
      vim.cmd.redrawstatus()
    end
  end,

  -- A test opens beside its source, not in place of it.
  ['window/showDocument'] = function(_, params)
    local buffer = vim.uri_to_bufnr(params.uri)
    vim.fn.bufload(buffer)
    vim.bo[buffer].buflisted = true
    local window = vim.fn.bufwinid(buffer)
    if window == -1 then
      window = vim.api.nvim_open_win(buffer, false, { split = 'right', win = -1 })
    end
    if params.selection then
      vim.fn.win_execute(window, ('normal! %dGzt'):format(params.selection.start.line + 1))
    end
    if vim.bo[buffer].modified then
      save_support_with(buffer)
      vim.notify(('pathlens: changed %s (not saved yet)'):format(vim.fn.fnamemodify(vim.fn.bufname(buffer), ':~:.')))
    end
    return { success = true }
  end,
}
